// What the server needs to run a block again: never its rows, nor a filter's choices.

/** @param {import("./types.js").Block} block */
export function specOf({ type, title, source, map, style }) {
  return { type, title, source, map, style };
}

/** @param {import("./types.js").Filter[]} [filters] @param {Record<string, any>} [values] */
export function runRequest(filters = [], values = {}) {
  const names = filters.map(({ name }) => name);
  return {
    filters: filters.map(({ choices, truncated, error, isPending, ...filter }) => filter),
    values: Object.fromEntries(Object.entries(values).filter(([name]) => names.includes(name))),
  };
}
