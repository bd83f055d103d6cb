// Decimals as the user reads and types them. They stay text throughout, so no digit is lost.

import { locale } from "copilot/blocks/format.js";

const PLAIN = /^-?\d+(?:\.(\d{1,20}))?$/;
const usesComma = (1.5).toLocaleString(locale).includes(",");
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

/** What an input starts with. @param {string} text */
export const editableDecimal = (text) => (usesComma ? text.replace(".", ",") : text);

/** For the server, which takes a point alone and refuses whatever is not understood here. @param {string} typed */
export function readNumber(typed) {
  const text = typed.trim().replace(/(\d)\s(?=\d{3}(?!\d))/g, "$1");
  const ungrouped = GROUPED.test(text) ? text.replaceAll(usesComma ? "." : ",", "") : text;
  return (usesComma ? ungrouped.replace(/^(-?\d*),(\d+)$/, "$1.$2") : ungrouped) || null;
}
