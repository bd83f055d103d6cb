// A card's fields: before and after, with an input where the user may still change the after.
// Numbers stay text from end to end, as a double would lose the digits of a long one.

import { gettext, interpolate, language } from "copilot/lib/i18n.js";
import { Field } from "copilot/ui/field.js";
import { html, useState } from "copilot/vendor/preact.js";
import { editableDecimal, readNumber, showDecimal, showDuration } from "./decimals.js";

const CHARS_PER_ROW = 36; // on a phone
const MAX_ROWS = 12;

/** @import { CardField } from "./types.js" */

/**
 * @param {{fields: CardField[], values?: Record<string, any>, errors?: Record<string, any>,
 *   isOpen?: boolean, onChange: (edit: object) => void}} props
 */
export function Fields({ fields, values = {}, errors = {}, isOpen, onChange }) {
  return fields.map((field) => {
    const { value, currency, before, after } = sidesOf(fields, field, values);
    const error = [errors[field.k] ?? []].flat().join(" ");
    if (isOpen && field.editable) {
      const label = currency ? `${field.label} (${currency})` : field.label;
      return html`<${Input} key=${field.k} field=${field} value=${value} label=${label} error=${error}
        hint=${before && interpolate(gettext("Was: %(value)s"), { value: before })}
        set=${(/** @type {any} */ edited) => onChange({ [field.k]: edited })} />`;
    }
    return html`<dl key=${field.k} class="change">
      <dt>${field.label}</dt>
      <dd>
        ${before ? html`<del>${before}</del> → <ins>${after}</ins>` : after}
        ${error && html`<p class="field-error">${error}</p>`}
      </dd>
    </dl>`;
  });
}

/**
 * A field's value with any edit, and as text. `before` is left empty if it stays the same.
 * @param {CardField[]} fields @param {CardField} field @param {Record<string, any>} [values]
 */
export function sidesOf(fields, field, values = {}) {
  const current = (/** @type {CardField} */ one) => (one.k in values ? values[one.k] : one.v);
  const value = current(field);
  const unit = fields.find(({ k }) => k === field.currencyField);
  const currency = unit && current(unit);
  // Two masks look alike, whatever they hide.
  const isChanged =
    "before" in field &&
    (field.isMasked || asText(field.before) !== asText(value) || unit?.before !== currency);
  const before = isChanged ? showIn(unit?.before, field, field.before) : "";
  return { value, currency, before, after: showIn(currency, field, value) };
}

/** @param {CardField} field @returns {{value: any, label: string}[]} */
function choicesOf({ choices, type }) {
  if (choices?.length)
    return choices.map((one) => (Array.isArray(one) ? { value: one[0], label: one[1] } : one));
  if (type !== "boolean") return [];
  return [
    { value: true, label: gettext("Yes") },
    { value: false, label: gettext("No") },
  ];
}

/** @param {string | undefined} currency @param {CardField} field @param {any} value */
export const showIn = (currency, field, value) =>
  currency && value !== null ? `${show(field, value)} ${currency}` : show(field, value);

/** @param {CardField} field @param {any} value @returns {string} */
function show(field, value) {
  if (value === null || value === undefined || value === "") return gettext("(empty)");
  const choices = choicesOf(field);
  if (choices.length && Array.isArray(value))
    return value.map((one) => show(field, one)).join(", ") || show(field, null);
  const choice = choices.find((one) => String(one.value) === String(value));
  if (choice) return choice.label;
  if (field.type.startsWith("date") && !Number.isNaN(Date.parse(value))) {
    // A date alone parses as midnight in UTC, which further west is the day before.
    /** @type {Intl.DateTimeFormatOptions} */
    const time = field.type === "date" ? { timeZone: "UTC" } : { timeStyle: "short" };
    return new Date(value).toLocaleString(language, { dateStyle: "medium", ...time });
  }
  if (field.type === "duration") return showDuration(asText(value));
  return ["decimal", "float"].includes(field.type) ? showDecimal(asText(value)) : asText(value);
}

const asText = (/** @type {any} */ value) =>
  typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "");

/** Enough to show a text, since its end is approved too. @param {string} text */
function rowsFor(text) {
  const rows = text.split("\n").map((line) => Math.ceil(line.length / CHARS_PER_ROW) || 1);
  return Math.min(
    rows.reduce((sum, count) => sum + count),
    MAX_ROWS,
  );
}

/** @param {{field: CardField, value: any, set: (value: any) => void}} props the others go to `Field` */
function Input({ field, value, set, ...rest }) {
  const [first] = useState(value);
  const choices = choicesOf(field);
  const props = choices.length ? select(field, choices, value, set) : control(field, first, set);
  return html`<${Field} ...${rest} ...${props} />`;
}

/** The props of the input that suits a field. @param {CardField} field @param {any} value its first @param {(value: any) => void} set */
function control(field, value, set) {
  // Left to itself once drawn, so that a half-typed date or list is not wiped.
  const input = (
    /** @type {string} */ defaultValue,
    /** @type {(text: string) => any} */ read,
  ) => ({
    defaultValue,
    onInput: (/** @type {any} */ event) => set(read(event.target.value)),
  });
  const orNull = (/** @type {string} */ text) => text.trim() || null;
  const text = asText(value);
  switch (field.type) {
    case "integer":
      return { inputmode: "numeric", ...input(text, readNumber) };
    case "decimal":
    case "float":
      return { inputmode: "decimal", ...input(editableDecimal(text), readNumber) };
    case "duration":
      return input(showDuration(text), orNull);
    case "date":
      return { type: "date", ...input(text, orNull) };
    case "datetime":
      return {
        type: "datetime-local",
        ...input(localTime(text), (typed) => (typed ? new Date(typed).toISOString() : null)),
      };
    case "json":
      return {
        as: "textarea",
        defaultValue: JSON.stringify(value),
        onInput: (/** @type {any} */ event) => readJson(event.target, set),
      };
    default:
      return {
        ...(rowsFor(text) > 1 && { as: "textarea", rows: rowsFor(text) + 1 }),
        ...input(text, String),
      };
  }
}

/** @param {CardField} field @param {{value: any, label: string}[]} choices @param {any} value @param {(value: any) => void} set */
function select(field, choices, value, set) {
  const multiple = Array.isArray(field.v);
  const has = (/** @type {any} */ list, /** @type {any} */ one) =>
    [list].flat().map(String).includes(String(one));
  // What was proposed stays on offer, or the box would show something else than would be saved.
  const missing = [field.v].flat().filter(
    (one) =>
      !has(
        choices.map((choice) => choice.value),
        one,
      ),
  );
  const options = [...missing.map((one) => ({ value: one, label: show(field, one) })), ...choices];
  return {
    as: "select",
    multiple,
    children: options.map(
      (option) => html`<option selected=${has(value, option.value)}>${option.label}</option>`,
    ),
    onChange(/** @type {any} */ event) {
      const picked = [...event.target.selectedOptions].map((option) => options[option.index].value);
      set(multiple ? picked : picked[0]);
    },
  };
}

/** @param {HTMLTextAreaElement} input @param {(value: any) => void} set */
function readJson(input, set) {
  try {
    set(JSON.parse(input.value));
    input.setCustomValidity("");
  } catch {
    input.setCustomValidity(gettext("This is not valid JSON."));
  }
}

/** @param {string} moment in ISO 8601 */
function localTime(moment) {
  const date = new Date(moment);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
