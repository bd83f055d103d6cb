// The user's dashboards, kept in step with the server.

import { api } from "copilot/lib/api.js";
import { useEffect, useRef, useState } from "copilot/vendor/preact.js";
import { changes, DASHBOARDS, pathOf } from "./paths.js";

/** @typedef {import("./types.js").Dashboard} Dashboard @typedef {ReturnType<typeof useShelf>} Shelf */

export function useShelf() {
  const [dashboards, setDashboards] = useState(/** @type {Dashboard[] | null} */ (null));
  const [error, setError] = useState(/** @type {Error | null} */ (null));
  const saving = useRef(Promise.resolve());

  /** Waits for the layouts on their way, and never puts an older one in their place. */
  async function load() {
    const awaited = saving.current;
    await awaited;
    const answer = await api.get(DASHBOARDS);
    if (awaited === saving.current) setDashboards(answer.dashboards);
  }

  const reload = () => load().then(() => setError(null), setError);

  useEffect(() => {
    reload();
    // The chat's tools, and other devices, change dashboards unannounced.
    addEventListener("focus", reload);
    changes.addEventListener("message", reload);
  }, []);

  /** Shown at once, and saved in order. @param {Dashboard} dashboard @param {Dashboard["layout"]} layout */
  function arrange(dashboard, layout) {
    setDashboards(
      (all) => all?.map((one) => (one.id === dashboard.id ? { ...one, layout } : one)) ?? null,
    );
    const turn = saving.current.then(async () => {
      if (turn !== saving.current) return; // a later layout is waiting
      try {
        await api.patch(pathOf(dashboard), { layout });
        reload();
      } catch (failure) {
        setError(/** @type {Error} */ (failure));
      }
    });
    saving.current = turn;
  }

  return { dashboards, error, reload, arrange };
}
