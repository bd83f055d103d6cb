// A block's columns, and their values as text in the user's locale.

import { gettext, interpolate, language } from "copilot/lib/i18n.js";

/** @typedef {import("./types.js").Block} Block @typedef {import("./types.js").Row} Row */
/** @typedef {import("./types.js").Hint} Hint @typedef {ReturnType<typeof columnOf>} Column */

// The site knows the language, and the browser often the region too.
export const locale =
  navigator.languages.find((tag) => tag.startsWith(`${language.split("-")[0]}-`)) ?? language;

const CURRENCIES = Intl.supportedValuesOf("currency");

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
  const isDuration = type === "duration";
  const isNumber = /integer|decimal|float|duration/.test(type);
  const isName = hint.isKey || hint.labels || (hint.isGroup && type === "integer");
  const isAmount = isNumber && !isName && !hint.isPeriod;
  const style = styleOf(block, name, type, hint);
  const currencyAt = block.columns.indexOf(hint.currencyColumn ?? "");
  const groups = new Map(hint.isGroup ? block.keys?.map((key, n) => [block.rows[n], key]) : []);
  const labels = new Map(Object.entries(hint.labels ?? {}));
  const unitOf = (/** @type {Row} */ row = []) => row[currencyAt] ?? style.unit ?? "";
  const optionsFor = (/** @type {string} */ unit) =>
    numberOptions({ ...style, unit }, type, hint, cells);
  const toNumber = (/** @type {any} */ cell) => (isDuration ? seconds(cell) : Number(cell));
  const writeOther = hint.isPeriod ? dates(block, name, hint, cells) : plain;
  /** @type {Record<string, (value: any) => string>} */
  const byUnit = Object.create(null);

  /** Its row gives an amount its currency. @param {any} value @param {Row} [row] @returns {string} */
  function write(value, row) {
    if (row && groups.get(row) === "other") return gettext("Others");
    if (value == null) return "–";
    if (isDuration) return duration(toNumber(value));
    if (!isAmount) return labels.get(String(value)) ?? writeOther(value);
    byUnit[unitOf(row)] ??= numbers(optionsFor(unitOf(row)));
    return byUnit[unitOf(row)](value);
  }

  return {
    ...hint,
    ...{ name, at, isNumber, isAmount, isDuration, style, unitOf, optionsFor, write },
    heading: hint.heading ?? humanize(name),
    text: (/** @type {Row} */ row) => write(row[at], row),
    number: (/** @type {Row} */ row) => (row[at] == null ? null : toNumber(row[at])),
    /** What tells its rows apart, where two of them may have one label. @param {Row} row */
    identity(row) {
      const group = groups.get(row);
      return group === "other" ? groups : hint.hasKeys ? group?.[at] : row[at];
    },
  };
}

/** Decimals and long integers come as text, which `Intl` formats without losing a digit.
 * @param {Intl.NumberFormatOptions & {suffix?: string}} options */
export function numbers({ suffix = "", ...options }) {
  const format = new Intl.NumberFormat(locale, options);
  return (/** @type {any} */ value) => format.format(value) + suffix;
}

/** @param {Block} block @param {string} name @param {string} type @param {Hint} hint */
function styleOf(block, name, type, hint) {
  const values = valuesOf(block);
  // Beside a sum of money, a whole number is a count.
  const isCount =
    type === "integer" &&
    values.some((other) => block.types[block.columns.indexOf(other)] !== type);
  const isStyled =
    name === block.map?.max || (values.includes(hint.previousOf ?? name) && !isCount);
  return { ...(isStyled ? block.style : {}), ...hint.style };
}

/** @param {Block["style"]} style @param {string} type @param {Hint} hint @param {any[]} cells */
function numberOptions({ unit = "", format }, type, hint, cells) {
  if (format === "percent") return { style: format, maximumFractionDigits: 1 };
  const isDecimal = type === "decimal";
  const written = cells.reduce((most, cell) => Math.max(most, `${cell}.`.split(".")[1].length), 0);
  // A long tail is what a division left, and not a field's precision.
  const places = Math.min(hint.places ?? (isDecimal && written <= 6 ? written : 2), 20);
  // So that 0.004 is not shown as 0.
  const isTiny = cells.some((cell) => +cell && Math.abs(cell) < 0.01);
  /** @type {Intl.NumberFormatOptions & {suffix?: string}} */
  const options = { maximumFractionDigits: Math.max(places, isTiny ? 6 : 2) };
  if (CURRENCIES.includes(unit)) Object.assign(options, { style: "currency", currency: unit });
  else options.suffix = unit && unit !== "%" ? `\u00a0${unit}` : unit;
  const least = Math.max(isDecimal ? places : 0, format === "currency" ? 2 : 0);
  if (least > 2 || !options.style) options.minimumFractionDigits = least;
  if (format !== "integer" && format !== "compact") return options;
  const digits = { minimumFractionDigits: 0, maximumFractionDigits: format === "compact" ? 1 : 0 };
  return { ...options, ...digits, ...(format === "compact" && { notation: format }) };
}

/** @param {any} cell ISO 8601 text, or seconds already */
function seconds(cell) {
  const [, sign, d, h, m, s] = /^(-?)P(\d+)DT(\d+)H(\d+)M(.+)S$/.exec(cell) ?? [];
  return d ? (sign ? -1 : 1) * (+d * 86_400 + +h * 3600 + +m * 60 + +s) : Number(cell);
}

/** Such as "8 h 30 min". Days are used from 48 hours up. @param {number} length in seconds */
export function duration(length, most = 4) {
  const size = Math.abs(length) < 60 ? Math.abs(length) : Math.round(Math.abs(length));
  const days = size < 172_800 ? 0 : Math.floor(size / 86_400);
  const parts = [days, Math.floor(size / 3600) - days * 24, Math.floor(size / 60) % 60, size % 60];
  const texts = parts
    .map((part, at) => part && `${count(part)}\u00a0${["d", "h", "min", "s"][at]}`)
    .filter(Boolean);
  return (length < 0 ? "-" : "") + (texts.slice(0, most).join(" ") || "0");
}

/** The server writes the viewer's own clock time. Read and shown as UTC, it cannot shift.
 * @param {any} value */
export function moment(value) {
  const [, month, day = "-01", time = "00:00:00"] =
    /^(\d{4}-\d\d)(-\d\d)?(?:[T ](\d\d:\d\d:\d\d).*)?$/.exec(value) ?? [];
  return new Date(month ? `${month}${day}T${time}Z` : Number.NaN);
}

/** @param {Block} block @param {string} name @param {Hint} hint @param {any[]} cells */
function dates(block, name, { bucket, isGroup }, cells) {
  const hasTime = bucket === "hour" || cells.some((cell) => +moment(cell) % 86_400_000);
  const namesPeriods = /month/i.test(name) || (name === block.map?.label && cells.length > 2);
  const isMonth = (/** @type {any} */ cell) =>
    cell.length === 7 || (namesPeriods && !isGroup && moment(cell).getUTCDate() === 1);
  const format = new Intl.DateTimeFormat(locale, {
    timeZone: "UTC",
    ...((bucket ? /month|fiscal/.test(bucket) : !hasTime && cells.every(isMonth))
      ? { year: "numeric", month: "short" }
      : { dateStyle: "medium", timeStyle: hasTime ? "short" : undefined }),
  });
  const template = {
    year: "%(year)s",
    quarter: gettext("Q%(quarter)s %(year)s"),
    week: gettext("Week of %(start)s"),
    fiscal_quarter: gettext("Quarter from %(start)s"),
    fiscal_year: gettext("Year from %(start)s"),
  }[bucket ?? ""];
  return (/** @type {any} */ value) => {
    const date = moment(value);
    if (Number.isNaN(+date)) return String(value);
    const quarter = Math.floor(date.getUTCMonth() / 3) + 1;
    const parts = { year: date.getUTCFullYear(), quarter, start: format.format(date) };
    return template ? interpolate(template, parts) : parts.start;
  };
}

/** @param {any} value @returns {string} */
function plain(value) {
  if (typeof value === "boolean") return value ? gettext("Yes") : gettext("No");
  if (Array.isArray(value)) return value.map(plain).join(", ");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
