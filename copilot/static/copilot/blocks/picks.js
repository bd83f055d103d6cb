// The groups that a clicked figure belongs to, for a dashboard to filter by.

import { columnOf, moment } from "./format.js";

/** @typedef {import("./types.js").Block} Block @typedef {import("./types.js").Row} Row */

/** The months and days that each bucket lasts. @type {Record<string, [number, number]>} */
const LENGTHS = { day: [0, 1], week: [0, 7], month: [1, 0], quarter: [3, 0], year: [12, 0] };

/** What a click on a figure does, if there is anything to show. @param {import("./types.js").BlockProps} props */
export function openerOf({ block, open, onOpen, onPick }) {
  const canFilter = (/** @type {Row} */ row) => onPick?.(picksOf(block, row)).length;
  return onOpen ?? (onPick && block.rows.slice(0, 3).some(canFilter) ? open : undefined);
}

/** @param {Block} block */
export function groupsOf(block) {
  const { label, series } = block.map;
  const isGroup = (/** @type {string} */ name) =>
    block.keys ? block.hints?.[name]?.isGroup : name === label || name === series;
  return block.columns.filter(isGroup).map((name) => columnOf(block, name));
}

/** @param {Block} block @param {Row} row @returns {import("./types.js").Picked[]} */
export function picksOf(block, row) {
  if (block.keys?.[block.rows.indexOf(row)] === "other") return [];
  return groupsOf(block).flatMap((column) => {
    const { name, field } = column;
    const value = column.identity(row);
    if (!field || value == null) return [];
    const isDate = block.types[column.at] === "date";
    const days = daysOf(value, column.bucket ?? (isDate ? "day" : ""));
    return { column: name, field, value, label: column.text(row), ...days };
  });
}

/** @param {string} value @param {string} bucket */
function daysOf(value, bucket) {
  const length = LENGTHS[bucket.replace("fiscal_", "")];
  const first = moment(value);
  if (!length || Number.isNaN(+first)) return {};
  const last = new Date(first);
  last.setUTCMonth(first.getUTCMonth() + length[0], first.getUTCDate() + length[1] - 1);
  const [start, end] = [first, last].map((date) => date.toISOString().slice(0, 10));
  return { start, end };
}
