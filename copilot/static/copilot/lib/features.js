// What the user may do beyond asking. The server enforces it, and the page only hides the rest.

import { api } from "copilot/lib/api.js";
import { useEffect, useState } from "copilot/vendor/preact.js";

/** @type {string[]} */
let features = [];
/** @type {Promise<void> | null} */
let loading = null;

async function load() {
  try {
    features = (await api.get("embed/v1/features")).features;
  } catch {
    // The page's other requests tell what is wrong, and the next part that is drawn asks again.
    loading = null;
  }
}

/** @param {string} name such as "own_dashboards" */
export function useFeature(name) {
  const [has, setHas] = useState(features.includes(name));
  useEffect(() => {
    loading ??= load();
    loading.then(() => setHas(features.includes(name)));
  }, [name]);
  return has;
}
