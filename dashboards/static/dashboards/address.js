// The address's fragment holds the open dashboard and its filters' values, as in
// `#12?rep=3&period=2026-03-01..2026-03-31`. In a frame, the host's address holds a copy.

import { onHost, tellHost } from "copilot/lib/host.js";
import { useEffect, useMemo, useState } from "copilot/vendor/preact.js";

/** @typedef {import("./types.js").Dashboard} Dashboard @typedef {import("./types.js").Filter} Filter */

const fragment = () => location.hash.slice(1);

export const askedId = () => fragment().split("?")[0];

// What the page chose by itself stays out of the host's address, which the user has not changed.
let unasked = "";

/** @param {Dashboard} dashboard */
export function settleOn({ id }) {
  unasked = String(id);
  location.replace(`#${id}`);
}

/** @param {import("copilot/lib/types.js").HostState} state */
export function followHost(state) {
  let known = "";
  /** @param {typeof state} state */
  function follow({ address = "" }) {
    if (address && address !== known && address !== fragment()) location.replace(`#${address}`);
    known = address;
  }
  follow(state);
  onHost("state", follow);
  addEventListener("hashchange", () => {
    if (fragment() !== unasked) tellHost("address", { address: fragment() });
    unasked = "";
  });
}

/**
 * The values that the user has given a dashboard's filters.
 * @param {Dashboard} dashboard
 * @returns {[Record<string, any>, (values: Record<string, any>) => void]}
 */
export function useValues({ id, filters }) {
  const read = () => (askedId() === String(id) ? (fragment().split("?")[1] ?? "") : "");
  const [query, setQuery] = useState(read);
  useEffect(() => {
    const follow = () => askedId() === String(id) && setQuery(read);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  const values = useMemo(() => {
    const given = new URLSearchParams(query);
    const named = filters.filter(({ name }) => given.has(name));
    return Object.fromEntries(named.map((one) => [one.name, decode(one, given.get(one.name))]));
  }, [query, JSON.stringify(filters)]);

  /** @param {Record<string, any>} next */
  function setValues(next) {
    const named = filters.filter(({ name }) => Object.hasOwn(next, name));
    const text = String(
      new URLSearchParams(named.map((one) => [one.name, encode(one, next[one.name])])),
    );
    setQuery(text);
    location.replace(`#${id}${text && "?"}${text}`);
  }
  return [values, setValues];
}

/** @param {Filter} filter @param {any} value @returns {string} */
function encode(filter, value) {
  if (value === null) return "";
  if (typeof value === "object") return `${value.start ?? ""}..${value.end ?? ""}`;
  // Quotes keep the text "7" apart from the number.
  return decode(filter, String(value)) === value ? String(value) : JSON.stringify(value);
}

/** @param {Filter} filter @param {string | null} text */
function decode({ type }, text) {
  if (!text) return null;
  if (type === "date_range" && text.includes("..")) {
    const [start, end] = text.split("..");
    return { start: start || undefined, end: end || undefined };
  }
  try {
    const value = type === "select" ? JSON.parse(text) : text;
    return typeof value === "object" ? text : value;
  } catch {
    return text;
  }
}
