// A block's columns, and their values as text in the user's locale.

import { gettext, language } from "copilot/lib/i18n.js";

/** @typedef {import("./types.js").Block} Block @typedef {import("./types.js").Row} Row */
/** @typedef {ReturnType<typeof columnOf>} Column */

// The site knows the language, and the browser often the region too.
export const locale =
  navigator.languages.find((tag) => tag.startsWith(`${language.split("-")[0]}-`)) ?? language;

export const count = (number = 0) => number.toLocaleString(locale);

/** @param {Block} block */
export const valuesOf = (block) => [block.map?.value ?? []].flat();

/** @param {string} name */
export function humanize(name) {
  const words = name.replace(/_+/g, " ").trim();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** @param {Block} block @param {string} [name] */
export function columnOf(block, name = "") {
  const at = block.columns.indexOf(name);
  const type = block.types[at];
  const hint = block.hints?.[name] ?? {};
  const cells = block.rows.map((row) => row[at]).filter((cell) => cell != null);
  const isNumber = /integer|decimal|float/.test(type);
  const isAmount = isNumber && !hint.isKey && !hint.isPeriod && !hint.labels;
  const options = isAmount ? numberOptions(block, name, type, cells) : {};
  const write = isAmount ? numbers(options) : hint.isPeriod ? dates(block, name, cells) : plain;
  const labels = new Map(Object.entries(hint.labels ?? {}));
  return {
    ...hint,
    ...{ name, at, isNumber, isAmount, options },
    heading: hint.heading ?? humanize(name),
    /** @type {(value: any) => string} */
    write: (value) => (value == null ? "–" : (labels.get(String(value)) ?? write(value))),
    /** @param {Row} row */
    text(row) {
      return this.write(row[at]);
    },
    /** @param {Row} row */
    number: (row) => (row[at] == null ? null : Number(row[at])),
  };
}

/** Decimals and long integers come as text, which `Intl` formats without losing a digit.
 * @param {Intl.NumberFormatOptions & {suffix?: string}} options */
export function numbers({ suffix = "", ...options }) {
  const format = new Intl.NumberFormat(locale, options);
  return (/** @type {any} */ value) => format.format(value) + suffix;
}

/** @param {Block} block @param {string} name @param {string} type @param {any[]} cells */
function numberOptions(block, name, type, cells) {
  const values = valuesOf(block);
  // Beside a sum of money, a whole number is a count.
  const isCount =
    type === "integer" &&
    values.some((other) => block.types[block.columns.indexOf(other)] !== type);
  const isStyled = name === block.map?.max || (values.includes(name) && !isCount);
  const { unit = "", format } = (isStyled && block.style) || {};
  /** @type {Intl.NumberFormatOptions & {suffix?: string}} */
  const options = {};
  if (format === "percent") return { style: format, maximumFractionDigits: 1 };
  if (Intl.supportedValuesOf("currency").includes(unit)) {
    Object.assign(options, { style: "currency", currency: unit });
  } else {
    const hasCents = type === "decimal" && cells.some((cell) => /\.\d\d/.test(cell));
    options.minimumFractionDigits = hasCents || format === "currency" ? 2 : 0;
    options.maximumFractionDigits = 2;
    options.suffix = unit && unit !== "%" ? `\u00a0${unit}` : unit;
    // So that 0.004 is not shown as 0.
    if (cells.some((cell) => +cell && Math.abs(cell) < 0.01)) options.maximumFractionDigits = 6;
  }
  if (format !== "integer" && format !== "compact") return options;
  const digits = { minimumFractionDigits: 0, maximumFractionDigits: format === "compact" ? 1 : 0 };
  return { ...options, ...digits, ...(format === "compact" && { notation: format }) };
}

/** The server writes the viewer's own clock time. Read and shown as UTC, it cannot shift.
 * @param {any} value */
export function moment(value) {
  const [, month, day = "-01", time = "00:00:00"] =
    /^(\d{4}-\d\d)(-\d\d)?(?:[T ](\d\d:\d\d:\d\d).*)?$/.exec(value) ?? [];
  return new Date(month ? `${month}${day}T${time}Z` : Number.NaN);
}

/** @param {Block} block @param {string} name @param {any[]} cells */
function dates(block, name, cells) {
  const hasTime = cells.some((cell) => +moment(cell) % 86_400_000);
  const namesPeriods = /month/i.test(name) || (name === block.map?.label && cells.length > 2);
  const isMonth = (/** @type {any} */ cell) =>
    cell.length === 7 || (namesPeriods && moment(cell).getUTCDate() === 1);
  const format = new Intl.DateTimeFormat(locale, {
    timeZone: "UTC",
    ...(!hasTime && cells.every(isMonth)
      ? { year: "numeric", month: "short" }
      : { dateStyle: "medium", timeStyle: hasTime ? "short" : undefined }),
  });
  return (/** @type {any} */ value) =>
    Number.isNaN(+moment(value)) ? String(value) : format.format(moment(value));
}

/** @param {any} value @returns {string} */
function plain(value) {
  if (typeof value === "boolean") return value ? gettext("Yes") : gettext("No");
  if (Array.isArray(value)) return value.map(plain).join(", ");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
