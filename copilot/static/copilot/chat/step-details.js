import { gettext, language } from "copilot/lib/i18n.js";
import { Icon } from "copilot/ui/button.js";
import { Check, X } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";

const MAX_CHARS = 4000;
const seconds = new Intl.NumberFormat(language, {
  style: "unit",
  unit: "second",
  unitDisplay: "narrow",
  maximumFractionDigits: 2,
});

/** @param {{steps: import("./types.js").Step[], done?: boolean}} props */
export function StepDetails({ steps, done }) {
  return html`<ol>
    ${steps.map(
      ({ label, tool, params, result, ok, ms }) => html`<li>
        <div class="step-title ${ok ? "success" : "error"}">
          ${ok === undefined && !done ? html`<span class="spinner" />` : html`<${Icon} icon=${ok ? Check : X} />`}
          <span>${label}</span>
          ${ms !== undefined && html`<span class="muted">${seconds.format(ms / 1000)}</span>`}
        </div>
        <${Value} label=${gettext("Request")} note=${tool} value=${params?.sql ?? params} />
        ${ok !== undefined && html`<${Value} label=${ok ? gettext("Result") : gettext("Error")} value=${ok ? gist(tool, result) : (result?.message ?? result)} />`}
      </li>`,
    )}
  </ol>`;
}

/** Without what is written for the model alone: tools' schemas, and advice on a card. @param {string} tool @param {any} result */
function gist(tool, result) {
  if (tool === "find_tools" && result?.tools)
    return result.tools.map((/** @type {any} */ found) => found.name.replace("__", "."));
  return result?.confirm?.title ?? result;
}

/** @param {{label: string, note?: string, value: unknown}} props */
function Value({ label, note, value }) {
  const text = describe(value);
  if (!text) return null;
  return html`
    <p class="muted">${label} ${note && html`<code>${note}</code>`}</p>
    <pre tabindex="0" dir="ltr">${text.length > MAX_CHARS ? `${text.slice(0, MAX_CHARS)}…` : text}</pre>`;
}

/** A line for each name and each row, without JSON's punctuation. @param {any} value @returns {string} */
function describe(value) {
  if (!isNested(value)) return inline(value);
  if (Array.isArray(value)) return value.map((row) => `• ${inline(row)}`).join("\n");
  const lines = Object.entries(value).map(([name, inner]) =>
    Array.isArray(inner) && inner.some(isNested) ? describe(inner) : `${name}: ${inline(inner)}`,
  );
  return lines.join("\n");
}

/** @param {any} value @returns {string} */
function inline(value) {
  if (!isNested(value)) return String(value ?? "–");
  if (Array.isArray(value)) return value.map(inline).join(", ");
  return Object.entries(value)
    .map(([name, inner]) => `${name} = ${inline(inner)}`)
    .join(", ");
}

const isNested = (/** @type {unknown} */ value) => typeof value === "object" && value !== null;
