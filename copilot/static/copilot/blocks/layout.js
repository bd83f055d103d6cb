// Rows as categories and series, for the charts and the heatmap.

import { gettext, interpolate } from "copilot/lib/i18n.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, count, moment, numbers, valuesOf } from "./format.js";

/** @typedef {import("./format.js").Column} Column @typedef {import("./types.js").Block} Block */
/** @typedef {{name: string, column: Column, cells: any[]}} Series one cell for each category */

const DAY_MS = 86_400_000;
const MAX_PERIODS = 1500;

/** @param {Block} block @param {boolean} inTimeOrder whatever the rows' own order */
export function pivot(block, inTimeOrder) {
  const label = columnOf(block, block.map.label);
  const values = valuesOf(block).map((name) => columnOf(block, name));
  const split = block.map.series ? columnOf(block, block.map.series) : null;
  const sorted = block.rows.toSorted((a, b) => compare(a[label.at], b[label.at]));
  const rows = label.isPeriod && inTimeOrder ? sorted : block.rows;

  // Without a series, two rows of one name stay two categories: they may be two customers.
  const named = rows.map((row) => row[label.at]);
  const given = split ? [...new Set(named)] : named;
  const categories = (label.isPeriod && withGaps(given)) || given;
  const places = new Map(categories.map((category, at) => [category, at]));
  const isByName = split || categories !== given;

  /** @type {Map<string, Series>} */
  const series = new Map();
  for (const [at, row] of rows.entries()) {
    for (const column of values) {
      const key = JSON.stringify([split && row[split.at], column.name]);
      const names = [split?.text(row), (!split || values.length > 1) && column.heading];
      const name = names.filter(Boolean).join(" · ");
      const line = series.get(key) ?? { name, column, cells: categories.map(() => null) };
      line.cells[isByName ? (places.get(row[label.at]) ?? at) : at] = row[column.at];
      series.set(key, line);
    }
  }
  const labels = categories.map((category) => label.write(category) || "–");
  return { label, labels, series: [...series.values()] };
}

/** @param {any} a @param {any} b */
function compare(a, b) {
  if (a == null || b == null) return +(a == null) - +(b == null);
  return a - b || +(a > b) - +(a < b);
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
  const { minimumFractionDigits, maximumFractionDigits, ...options } = /** @type {any} */ (
    column.options
  );
  return numbers({ ...options, notation: "compact", maximumSignificantDigits: digits });
}

export const percent = numbers({ style: "percent", maximumFractionDigits: 0 });

/** Says so where a picture leaves some of the rows out. @param {{shown: number, all: number}} props */
export function Omitted({ shown, all }) {
  const note = gettext("Showing %(shown)s of %(all)s. The table has more.");
  const counts = { shown: count(shown), all: count(all) };
  return shown < all && html`<p class="block-note">${interpolate(note, counts)}</p>`;
}
