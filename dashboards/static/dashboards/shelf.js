// The user's dashboards, kept in step with the server.

import { api } from "copilot/lib/api.js";
import { useEffect, useRef, useState } from "copilot/vendor/preact.js";
import { difference, settled } from "./layout.js";
import { changes, DASHBOARDS, pathOf } from "./paths.js";

/** @typedef {import("./types.js").Dashboard} Dashboard @typedef {ReturnType<typeof useShelf>} Shelf */
/** @typedef {{id: number, apply: ReturnType<typeof difference>}} Move one that is not saved yet */

const MAX_ATTEMPTS = 3;
// The server will never take a change that it has answered so.
const FINAL_STATUSES = [400, 403, 404];

export function useShelf() {
  const [, redraw] = useState({});
  const [error, setError] = useState(/** @type {Error | null} */ (null));
  const state = useRef({
    saved: /** @type {Dashboard[] | null} */ (null),
    moves: /** @type {Move[]} */ ([]),
    queue: Promise.resolve(),
  }).current;

  /** Requests take turns, so that an older answer never replaces a newer. @param {() => Promise<void>} work */
  function inTurn(work) {
    const done = state.queue.then(work).finally(() => redraw({}));
    state.queue = done.catch(() => {});
    return done;
  }

  /** @param {Dashboard} dashboard */
  function keep(dashboard) {
    state.saved = state.saved?.map((one) => (one.id === dashboard.id ? dashboard : one)) ?? null;
  }

  /**
   * If the dashboard was changed elsewhere, the same change is made to what is there now.
   * @param {number} id @param {(current: Dashboard) => object} partsOf
   */
  async function patch(id, partsOf) {
    for (let attempt = 1; ; attempt++) {
      const current = state.saved?.find((one) => one.id === id);
      if (!current) return;
      try {
        const body = { ...partsOf(current), version: current.version };
        return keep(await api.patch(pathOf(current), body));
      } catch (/** @type {any} */ failure) {
        if (failure.code !== "stale" || attempt === MAX_ATTEMPTS) throw failure;
        keep(failure.body.dashboard);
      }
    }
  }

  /** A move that could not be sent stays, on the page and for the next try. */
  async function saveMoves() {
    while (state.moves.length) {
      const { id } = state.moves[0];
      const sent = state.moves.filter((move) => move.id === id);
      const forget = () => {
        state.moves = state.moves.filter((move) => !sent.includes(move));
      };
      try {
        await patch(id, (current) => ({ layout: moved(current, sent).layout }));
        forget();
      } catch (/** @type {any} */ failure) {
        if (FINAL_STATUSES.includes(failure.status)) forget();
        throw failure;
      }
    }
  }

  /** @param {() => Promise<void>} work */
  const reporting = (work) => inTurn(work).then(() => setError(null), setError);

  const reload = () =>
    reporting(async () => {
      await saveMoves();
      state.saved = (await api.get(DASHBOARDS)).dashboards;
    });

  useEffect(() => {
    reload();
    // The chat's tools, and other devices, change dashboards unannounced.
    addEventListener("focus", reload);
    changes.addEventListener("message", reload);
  }, []);

  return {
    dashboards: state.saved?.map((one) => moved(one, state.moves)) ?? null,
    error,
    reload,
    /** @param {Dashboard} dashboard @param {(current: Dashboard) => object} partsOf */
    change: ({ id }, partsOf) => inTurn(() => saveMoves().then(() => patch(id, partsOf))),
    /** Shown at once, and saved in order. @param {Dashboard} dashboard @param {Dashboard["layout"]} next */
    arrange({ id, layout }, next) {
      state.moves = [...state.moves, { id, apply: difference(layout, next) }];
      redraw({});
      reporting(saveMoves);
    },
  };
}

/** @param {Dashboard} dashboard @param {Move[]} moves */
function moved(dashboard, moves) {
  const own = moves.filter(({ id }) => id === dashboard.id);
  if (!own.length) return dashboard;
  return {
    ...dashboard,
    layout: own.reduce((cells, { apply }) => settled(apply(cells)), dashboard.layout),
  };
}
