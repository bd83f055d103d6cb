// What was read of an attached spreadsheet, so that its user sees a misreading before they rely on it.

import { gettext, interpolate, language, ngettext } from "copilot/lib/i18n.js";
import { Icon } from "copilot/ui/button.js";
import { ChevronDown, Table2 } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";

/** @typedef {{name: string, sheet: string, headings: string[], types: string[], rowCount: number, rows: any[][], notes: string[]}} Table */

/** @type {Record<string, string>} */
const TYPES = {
  text: gettext("text"),
  integer: gettext("whole number"),
  decimal: gettext("number"),
  boolean: gettext("yes or no"),
  date: gettext("date"),
  datetime: gettext("date and time"),
};

/** @param {number} count */
const rowsText = (count) =>
  interpolate(ngettext("%(count)s row", "%(count)s rows", count), {
    count: count.toLocaleString(language),
  });

/** With the month's name and no thousands' separator, a cell can be read in one way only. @param {any} value @param {string} type */
function cellText(value, type) {
  if (value === null) return "";
  if (type === "boolean") return value ? gettext("Yes") : gettext("No");
  if (type === "decimal") return value.replace(".", (0.5).toLocaleString(language)[1]);
  if (!type.startsWith("date")) return value;
  const [day, time] = value.split(" ");
  const options = { dateStyle: "medium", timeStyle: time && "short", timeZone: "UTC" };
  return new Date(`${day}T${time ?? "00:00"}Z`).toLocaleString(
    language,
    /** @type {any} */ (options),
  );
}

/** @param {{name: string, tables: Table[], isOpen?: boolean}} props */
export function Spreadsheet({ name, tables, isOpen }) {
  const rows = tables.reduce((sum, table) => sum + table.rowCount, 0);
  return html`<details class="spreadsheet" open=${isOpen}>
    <summary>
      <${Icon} icon=${Table2} />
      <strong class="truncate">${name}</strong>
      <span class="muted small">${rowsText(rows)}</span>
      <${Icon} icon=${ChevronDown} />
    </summary>
    ${tables.map((table) => html`<${Preview} key=${table.name} ...${table} title=${table.sheet || name} />`)}
  </details>`;
}

/** @param {Table & {title: string}} props */
function Preview({ title, sheet, headings, types, rowCount, rows, notes }) {
  const more = rowCount - rows.length;
  const kind = (/** @type {number} */ at) =>
    ["integer", "decimal"].includes(types[at]) ? "amount" : "";
  return html`
    ${sheet && html`<p class="small"><strong>${sheet}</strong> <span class="muted">${rowsText(rowCount)}</span></p>`}
    ${notes.map((note) => html`<p class="note small">${note}</p>`)}
    <div class="block-table" role="group" tabindex="0" aria-label=${title}>
      <table>
        <thead><tr>
          ${headings.map((heading, at) => html`<th scope="col" class=${kind(at)}><bdi>${heading}</bdi> <small>${TYPES[types[at]]}</small></th>`)}
        </tr></thead>
        <tbody>
          ${rows.map((row) => html`<tr>${row.map((value, at) => html`<td class=${kind(at)}><bdi>${cellText(value, types[at])}</bdi></td>`)}</tr>`)}
        </tbody>
      </table>
    </div>
    ${more > 0 && html`<p class="muted small">${interpolate(gettext("Not shown here: %(rows)s."), { rows: rowsText(more) })}</p>`}`;
}
