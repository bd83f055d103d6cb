// A dashboard's figures, from one request. Each widget shows as soon as it is ready.

import { api } from "copilot/lib/api.js";
import { useEffect, useState } from "copilot/vendor/preact.js";
import { pathOf } from "./paths.js";

/**
 * @typedef {object} Run
 * @property {Record<number, import("./types.js").Result>} results by widget
 * @property {Record<string, import("./types.js").Filter>} offered by name, with their choices
 * @property {Date} [finishedAt]
 * @property {boolean} [isRunning]
 * @property {Error} [error]
 * @typedef {ReturnType<typeof useResults>} Results
 */

/**
 * @param {import("./types.js").Dashboard} dashboard
 * @param {[Record<string, any>, (values: Record<string, any>) => void]} state of its filters' values
 */
export function useResults(dashboard, [values, setValues]) {
  const [attempt, setAttempt] = useState(0);
  const [run, setRun] = useState(/** @type {Run} */ ({ results: {}, offered: {} }));
  const widgets = dashboard.widgets.toSorted((one, other) => one.id - other.id);

  useEffect(() => {
    const request = new AbortController();
    /** @param {(old: Run) => Partial<Run>} change */
    const update = (change) =>
      request.signal.aborted || setRun((old) => ({ ...old, ...change(old) }));

    async function follow() {
      const query = { stream: true, values: JSON.stringify(values) };
      const events = api.events(`${pathOf(dashboard)}/render`, { query, signal: request.signal });
      for await (const { type, data } of events) {
        if (type === "filter")
          update((old) => ({ offered: { ...old.offered, [data.name]: data } }));
        else update((old) => ({ results: { ...old.results, [data.id]: { ...data, values } } }));
      }
    }

    update((old) => ({ results: asStale(old.results), isRunning: true, error: undefined }));
    follow().then(
      () => update(() => ({ isRunning: false, finishedAt: new Date() })),
      (error) => update(() => ({ isRunning: false, error })),
    );
    return () => request.abort();
  }, [JSON.stringify([widgets, dashboard.filters, values]), attempt]);

  return {
    ...run,
    filters: dashboard.filters.map((filter) => {
      const { choices, truncated, error } = run.offered[filter.name] ?? {};
      return { ...filter, choices, truncated, error, isPending: !choices || run.isRunning };
    }),
    canEdit: dashboard.canEdit,
    values,
    setValues,
    /** @type {import("copilot/blocks/filter-bar.js").FindChoices} */
    findChoices: ({ name }, search) =>
      api.get(`${pathOf(dashboard)}/choices`, { filter: name, search }),
    refresh: () => setAttempt((count) => count + 1),
  };
}

/** @param {Run["results"]} results */
function asStale(results) {
  const entries = Object.entries(results);
  return Object.fromEntries(entries.map(([id, result]) => [id, { ...result, isStale: true }]));
}
