// The order in which a reader expects an axis, whatever the rows were sorted by.

import { locale } from "../format.js";
import { byValue, grouped } from "../layout.js";

/** @typedef {import("../format.js").Column} Column @typedef {import("../types.js").Row} Row */
/** @typedef {(a: Row, b: Row) => number} Order */

const collator = new Intl.Collator(locale, { numeric: true });

// SQL's `to_char` writes the names of days and months in English.
const CALENDARS = ["en", locale].flatMap((language) =>
  /** @type {const} */ (["short", "long"]).flatMap((width) => [
    names(7, (at) => Date.UTC(2024, 0, at + 1), language, { weekday: width }),
    names(12, (at) => Date.UTC(2024, at), language, { month: width }),
  ]),
);

/** @param {Row[]} rows @param {Column} column @param {Column} other the other axis @returns {Order} */
export function naturalOrder(rows, column, other) {
  if (column.isPeriod || (column.isNumber && !column.order)) return byValue(column);
  const cell = (/** @type {Row} */ row) => String(row[column.at]);
  if (column.order) return listed(column.order, cell);
  const name = (/** @type {Row} */ row) => cell(row).trim().toLowerCase();
  const filled = rows.filter((row) => row[column.at] != null);
  const calendar = CALENDARS.find((names) => filled.every((row) => names.includes(name(row))));
  if (calendar) return listed(calendar, name);

  const isLast = (/** @type {Row} */ row) => +(row[column.at] == null);
  /** @type {Order} */
  const alphabetical = (a, b) =>
    isLast(a) - isLast(b) || collator.compare(column.text(a), column.text(b));
  const asWritten = listed([...new Set(rows.map(cell))], cell);
  // Written SQL may have an order of its own, such as S, M, L, which then holds along every line.
  const lines = grouped(filled, other.identity);
  const holds = (/** @type {Order} */ order) =>
    lines.every((line) => line.every((row, at) => !at || order(line[at - 1], row) <= 0));
  return !column.isGroup && !holds(alphabetical) && holds(asWritten) ? asWritten : alphabetical;
}

/** What is not listed comes last. @param {string[]} list @param {(row: Row) => string} key @returns {Order} */
function listed(list, key) {
  const places = new Map(list.map((value, at) => [value, at]));
  return (a, b) => (places.get(key(a)) ?? list.length) - (places.get(key(b)) ?? list.length);
}

/** @param {number} length @param {(at: number) => number} time @param {string} language @param {Intl.DateTimeFormatOptions} options */
function names(length, time, language, options) {
  const format = new Intl.DateTimeFormat(language, { ...options, timeZone: "UTC" });
  return Array.from({ length }, (_, at) => format.format(time(at)).toLowerCase());
}
