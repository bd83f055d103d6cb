// What the user has typed or unticked on a waiting card, kept while they visit other pages in this tab.

import { useEffect, useState } from "copilot/vendor/preact.js";

/** @typedef {{values: Record<string, any>, skip: number[]}} Draft */

/** @type {Draft} */
const UNTOUCHED = { values: {}, skip: [] };

/**
 * Only a card's own user is ever told its id, so nobody else is shown its draft.
 * @param {string} cardId @param {boolean} isWaiting
 * @returns {[Draft, (changes: Partial<Draft>) => void]}
 */
export function useDraft(cardId, isWaiting) {
  const key = `copilot:${cardId}`;
  const [draft, setDraft] = useState(
    () => inStorage((storage) => JSON.parse(storage.getItem(key) ?? "null")) ?? UNTOUCHED,
  );
  useEffect(() => {
    if (!isWaiting) inStorage((storage) => storage.removeItem(key));
  }, [isWaiting]);
  /** @param {Partial<Draft>} changes */
  function change(changes) {
    const changed = { ...draft, ...changes };
    setDraft(changed);
    inStorage((storage) => storage.setItem(key, JSON.stringify(changed)));
  }
  return [isWaiting ? draft : UNTOUCHED, change];
}

/** A browser may forbid storage, most often to a frame from another site. @param {(storage: Storage) => any} use */
function inStorage(use) {
  try {
    return use(sessionStorage);
  } catch {}
}
