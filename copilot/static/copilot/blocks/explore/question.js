// Editing the arguments of a `query`, and the type and title that suit them.

import { gettext, interpolate } from "copilot/lib/i18n.js";
import { columnOf, locale } from "../format.js";

/**
 * It keeps whatever else it was written with, such as `having`.
 * @typedef {{model: string, measures: any[], by?: string[], period?: any, order_by?: string[]} & Record<string, any>} Question
 */

// How many groups each type can show: the fewest, and the most.
/** @type {Record<string, [number, number]>} */
const GROUPS = {
  kpis: [0, 0],
  gauge: [0, 0],
  table: [0, 9],
  bar: [1, 2],
  stacked: [1, 2],
  line: [1, 2],
  area: [1, 2],
  scatter: [1, 2],
  heatmap: [2, 2],
};

/** The tool also takes a list as text with commas. @param {Record<string, any>} args @returns {Question} */
export function questionOf(args) {
  const question = { ...args };
  for (const key of ["measures", "by", "order_by"])
    if (typeof args[key] === "string") question[key] = args[key].trim().split(/\s*,\s*/);
  return /** @type {Question} */ (question);
}

/** @param {any} measure @returns {string} */
export const nameOf = (measure) => measure.as ?? measure.measure ?? measure.formula ?? measure;

/** The question with these changes, less the parts that they leave without meaning.
 * @param {Question} question @param {Partial<Question>} changes @returns {Question} */
export function changed(question, changes) {
  const next = { ...question, ...changes };
  const by = next.by ?? [];
  if (!next.period) next.compare = undefined;
  const figures = next.measures.map(nameOf);
  const columns = [...by, ...figures, ...(next.compare ? figures.map((n) => `${n}:previous`) : [])];
  const pathOf = (/** @type {string} */ name) => name.split(":")[0];
  next.order_by = next.order_by?.flatMap((order) => {
    const [, sign, name] = /^(-?)(.*)$/.exec(order) ?? [];
    if (columns.includes(name)) return order;
    // An order by months becomes one by quarters, and a ranking follows its new figure.
    const wasFigure = question.measures.map(nameOf).includes(name);
    const heir = wasFigure ? figures[0] : by.find((group) => pathOf(group) === pathOf(name));
    return heir ? sign + heir : [];
  });
  const having = Object.entries(next.having ?? {}).filter(([key]) =>
    columns.some((name) => key === name || key.startsWith(`${name}__`)),
  );
  next.having = Object.fromEntries(having);
  // The top ten customers, broken down, would be ten pairs, and each customer would lack some parts.
  const isBrokenDown = by.length > Math.max(question.by?.length ?? 0, 1);
  if (!by.length || isBrokenDown) next.limit = undefined;
  if (!next.limit) next.other = undefined;
  const isGiven = (/** @type {any} */ value) =>
    typeof value === "object" ? value && Object.keys(value).length : value;
  return /** @type {Question} */ (
    Object.fromEntries(Object.entries(next).filter(([, v]) => isGiven(v)))
  );
}

/** @param {string} type @param {Question} question */
export function canShow(type, { by = [] }) {
  const [fewest, most] = GROUPS[type] ?? [1, 1];
  return by.length >= fewest && by.length <= most;
}

/** The wanted type, if it can show the question's groups. @param {string} wanted @param {Question} question */
export function typeFor(wanted, question) {
  const isOverTime = question.by?.some((group) => group.includes(":"));
  const types = [wanted, "kpis", isOverTime ? "line" : "bar"];
  return types.find((type) => canShow(type, question)) ?? "table";
}

/** It names no dates, which would go stale on a saved widget. @param {import("../types.js").Block} block */
export function titleFor(block) {
  const columns = block.columns.map((name) => columnOf(block, name));
  const list = (/** @type {typeof columns} */ some) =>
    new Intl.ListFormat(locale).format(some.map(({ heading }) => heading));
  const figures = list(columns.filter((one) => !one.isGroup && !one.previousOf));
  const groups = list(columns.filter((one) => one.isGroup)).toLocaleLowerCase(locale);
  const title = groups
    ? interpolate(gettext("%(figures)s by %(groups)s"), { figures, groups })
    : figures;
  return title.slice(0, 200);
}
