// Rows as categories and series, for the charts and the heatmap.

import { gettext, interpolate } from "copilot/lib/i18n.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, count, duration, moment, numbers, valuesOf } from "./format.js";

/** @typedef {import("./format.js").Column} Column @typedef {import("./types.js").Block} Block */
/** @typedef {import("./types.js").Row} Row */
/**
 * It has a row and a number, or null, for each category. `sample` is any one of its rows.
 * @typedef {{name: string, column: Column, rows: (Row | null)[], cells: (number | null)[], sample: Row}} Series
 */

const DAY_MS = 86_400_000;
const MAX_PERIODS = 1500;

/** @param {Block} block @param {Row[]} rows its rows, in the order of the categories */
export function pivot(block, rows) {
  const label = columnOf(block, block.map.label);
  const values = valuesOf(block).map((name) => columnOf(block, name));
  const split = block.map.series ? columnOf(block, block.map.series) : null;

  // Without a series, two rows of one name stay two categories: they may be two customers.
  const named = rows.map(label.identity);
  const given = split ? [...new Set(named)] : named;
  const categories = (label.isPeriod && withGaps(given)) || given;
  const places = new Map(categories.map((category, at) => [category, at]));
  const isByName = split || categories !== given;
  const labels = categories.map((category) => label.isPeriod && label.write(category));

  /** @type {Series[]} */
  const series = [];
  const lines = grouped([...rows.keys()], (at) => split?.identity(rows[at]));
  for (const members of lines) {
    const sample = rows[members[0]];
    /** @type {(Row | null)[]} */
    const placed = categories.map(() => null);
    for (const at of members) {
      const place = isByName ? (places.get(named[at]) ?? at) : at;
      placed[place] = rows[at];
      labels[place] = label.text(rows[at]);
    }
    for (const column of values) {
      const names = [split?.text(sample), (!split || values.length > 1) && column.heading];
      const name = names.filter(Boolean).join(" · ");
      const cells = placed.map((row) => row && column.number(row));
      series.push({ name, column, rows: placed, cells, sample });
    }
  }
  return { label, labels: labels.map((text) => text || "–"), series };
}

/** @template T @param {T[]} items @param {(item: T) => unknown} keyOf @returns {T[][]} */
export function grouped(items, keyOf) {
  const groups = new Map(items.map((item) => [keyOf(item), /** @type {T[]} */ ([])]));
  for (const item of items) groups.get(keyOf(item))?.push(item);
  return [...groups.values()];
}

/** Orders rows by a column of dates or numbers, with empty cells last. @param {Column} column */
export function byValue(column) {
  const key = (/** @type {Row} */ row) => (column.isNumber ? column.number(row) : row[column.at]);
  return (/** @type {Row} */ one, /** @type {Row} */ other) => {
    const [a, b] = [key(one), key(other)];
    if (a == null || b == null) return +(a == null) - +(b == null);
    return +(a > b) - +(a < b);
  };
}

/** Rising dates with the missing ones put in, so that time runs evenly. @param {any[]} periods */
function withGaps(periods) {
  const moments = periods.map(moment);
  const isRising = moments.every(
    (date, at) => +date % DAY_MS === 0 && (!at || date > moments[at - 1]),
  );
  if (!isRising || periods.length < 3) return null;
  const isMonthly = moments.every((date) => date.getUTCDate() === 1);
  const units = moments.map((date) =>
    isMonthly ? date.getUTCFullYear() * 12 + date.getUTCMonth() : +date / DAY_MS,
  );
  // Quarters and weeks are steps of 3 months and 7 days.
  const step = units.map((unit) => unit - units[0]).reduce(commonDivisor);
  const length = (units[units.length - 1] - units[0]) / step + 1;
  // Where most are missing, these are single events or month ends rather than a run of periods.
  if (length > Math.min(MAX_PERIODS, periods.length * 4)) return null;
  const known = new Map(units.map((unit, at) => [unit, periods[at]]));
  return Array.from({ length }, (_, at) => {
    const unit = units[0] + at * step;
    const date = new Date(isMonthly ? Date.UTC(Math.floor(unit / 12), unit % 12) : unit * DAY_MS);
    return known.get(unit) ?? date.toISOString().slice(0, 10);
  });
}

/** @param {number} a @param {number} b @returns {number} */
function commonDivisor(a, b) {
  return b ? commonDivisor(b, a % b) : a;
}

/** A column's numbers where room is short: "$1.2M". @param {Column} column @param {number} [digits] */
export function brief(column, digits = 3) {
  /** @type {Record<string, (value: any) => string>} */
  const byUnit = Object.create(null);
  return (/** @type {number} */ value, /** @type {Row | null} */ row = null) => {
    if (column.isDuration) return duration(value, 2);
    const unit = column.unitOf(row ?? []);
    if (!byUnit[unit]) {
      const { minimumFractionDigits, maximumFractionDigits, ...options } = /** @type {any} */ (
        column.optionsFor(unit)
      );
      byUnit[unit] = numbers({ ...options, notation: "compact", maximumSignificantDigits: digits });
    }
    return byUnit[unit](value);
  };
}

/** Equal for two figures that can be measured against each other. @param {Column} column @param {Row} row */
export function scaleOf(column, row) {
  return column.isDuration ? "P" : column.style.format === "percent" ? "%%" : column.unitOf(row);
}

export const percent = numbers({ style: "percent", maximumFractionDigits: 0 });

/** Says so where a picture leaves some of the rows out. @param {{shown: number, all: number}} props */
export function Omitted({ shown, all }) {
  const note = gettext("Showing %(shown)s of %(all)s. The table has more.");
  const counts = { shown: count(shown), all: count(all) };
  return shown < all && html`<p class="block-note">${interpolate(note, counts)}</p>`;
}
