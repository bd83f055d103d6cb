// Decimals and durations as the user reads and types them. They stay text, so no digit is lost.

import { locale } from "copilot/blocks/format.js";

const PLAIN = /^-?\d+(?:\.(\d{1,20}))?$/;
const usesComma = (1.5).toLocaleString(locale).includes(",");
const otherMark = usesComma ? "." : ",";
const groupsByOtherMark = (10_000).toLocaleString(locale).includes(otherMark);
const TWO_READINGS = /^-?[1-9]\d{0,2}\.\d{3}$/;
const DURATION = /^(-?)P(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$/;
const GROUPED = usesComma
  ? /^-?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$/
  : /^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;

/** "7300.50" is "7,300.50" in English and "7.300,50" in Portuguese. @param {any} text */
export function showDecimal(text) {
  const match = PLAIN.exec(text);
  if (!match) return text;
  const minimumFractionDigits = match[1]?.length ?? 0;
  return new Intl.NumberFormat(locale, { minimumFractionDigits }).format(text);
}

/** What an input starts with. Text that is no number comes back as it was typed. @param {string} text */
export const editableDecimal = (text) =>
  usesComma && PLAIN.test(text) ? text.replace(".", ",") : text;

/** For the server, which explains whatever is not understood here. @param {string} typed */
export function readNumber(typed) {
  const text = typed.trim().replace(/(\d)\s(?=\d{3}(?!\d))/g, "$1");
  // "1.500" is 1500 only where that is how 1500 is written.
  if (!groupsByOtherMark && text.includes(otherMark) && TWO_READINGS.test(text.replace(",", ".")))
    return text;
  const ungrouped = GROUPED.test(text) ? text.replaceAll(otherMark, "") : text;
  const plain = usesComma ? ungrouped.replace(/^(-?\d*),(\d+)$/, "$1.$2") : ungrouped;
  // As text the server would have to ask which reading is meant. So short a number loses no digit.
  return TWO_READINGS.test(plain) ? Number(plain) : plain || null;
}

/** "PT8H30M" is "8 h 30 min", which the server also reads. @param {string} text */
export function showDuration(text) {
  const match = DURATION.exec(text);
  if (!match) return text;
  const parts = ["d", "h", "min", "s"].flatMap((unit, at) => {
    const amount = Number(match[at + 2] ?? 0);
    return amount ? [`${editableDecimal(amount.toFixed(6).replace(/\.?0+$/, ""))} ${unit}`] : [];
  });
  return parts.length ? match[1] + parts.join(" ") : "0 s";
}
