// Adding filters on the columns that a dashboard's widgets show, and removing them.

import { columnOf, humanize } from "copilot/blocks/format.js";
import { api } from "copilot/lib/api.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { IconButton } from "copilot/ui/button.js";
import { FormDialog } from "copilot/ui/dialog.js";
import { Field } from "copilot/ui/field.js";
import { X } from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";
import { pathOf } from "./paths.js";

/** @typedef {import("./types.js").Block} Block @typedef {import("./types.js").Filter} Filter */

const MAX_LISTED_ROWS = 500;
const KINDS = {
  select: gettext("list"),
  search: gettext("search"),
  date_range: gettext("date range"),
};

/** @param {import("./board.js").DialogProps} props */
export function EditFilters({ dashboard, shelf, run, onClose }) {
  const [filters, setFilters] = useState(dashboard.filters);
  const blocks = dashboard.layout.flatMap(({ widgetId }) => run.results[widgetId]?.block ?? []);
  const possible = new Map(blocks.flatMap(filtersFor).map((filter) => [filter.name, filter]));
  for (const { name } of filters) possible.delete(name);

  /** @param {FormData} form */
  async function save(form) {
    const defaults = form.has("defaults") ? run.values : {};
    const saved = filters.map((filter) =>
      Object.hasOwn(defaults, filter.name) ? { ...filter, default: defaults[filter.name] } : filter,
    );
    await api.patch(pathOf(dashboard), { filters: saved });
    await shelf.reload();
  }

  /** @param {any} event */
  function add({ target }) {
    setFilters([...filters, /** @type {Filter} */ (possible.get(target.value))]);
    target.value = "";
  }

  /** @param {Filter} filter */
  const row = (filter) => html`<li key=${filter.name}>
    <span class="truncate">${describe(filter)}</span>
    <${IconButton} icon=${X} label=${interpolate(gettext("Remove %(name)s"), { name: describe(filter) })}
      onClick=${() => setFilters(filters.filter((other) => other !== filter))} />
  </li>`;

  const hint = gettext(
    "It narrows the widgets that show this column. For any other filter, ask the copilot.",
  );
  return html`<${FormDialog} title=${gettext("Filters")} action=${gettext("Save")} onSubmit=${save} onClose=${onClose}>
    ${filters.length > 0 && html`<ul class="board-rows">${filters.map(row)}</ul>`}
    <${Field} as="select" label=${gettext("Add a filter")} hint=${hint} onChange=${add}>
      <option value="">${gettext("Choose a column…")}</option>
      ${[...possible.values()].map((filter) => html`<option key=${filter.name} value=${filter.name}>${describe(filter)}</option>`)}
    <//>
    ${
      Object.keys(run.values).length > 0 &&
      html`<label class="check"><input type="checkbox" name="defaults" />${gettext("Always open with the values that are chosen now")}</label>`
    }
  <//>`;
}

/** @param {Filter} filter */
function describe({ label, name, type }) {
  return `${label || humanize(name)} (${KINDS[type]})`;
}

/** @param {Block} block @returns {Filter[]} */
function filtersFor(block) {
  return block.columns.flatMap((column, at) => {
    /** @type {(type: Filter["type"], more?: object) => Filter} */
    const filter = (type, more) => {
      const name = `${type}_${column.replace(/\W/g, (letter) => letter.charCodeAt(0).toString(36))}`;
      return {
        name: name.slice(0, 40),
        type,
        column,
        label: columnOf(block, column).heading,
        ...more,
      };
    };
    if (block.types[at].startsWith("date") || block.hints?.[column]?.isPeriod)
      return [filter("date_range")];
    if (block.types[at] !== "text") return [];
    const source = choicesOf(block.source, column);
    return [...(source ? [filter("select", { source })] : []), filter("search")];
  });
}

/** A source and never a list of values, so that each viewer gets their own. @param {Block["source"]} source @param {string} column */
function choicesOf({ tool, args }, column) {
  if (/(\.|__)list_/.test(tool))
    return {
      tool,
      args: { filters: args.filters, fields: [column], order_by: [column], limit: MAX_LISTED_ROWS },
    };
  if (tool !== "query_db") return null;
  const rows = args.sql.replace(/;\s*$/, "");
  const sql = `SELECT DISTINCT "${column.replaceAll('"', '""')}" FROM (\n${rows}\n) AS shown ORDER BY 1`;
  return { tool, args: { ...args, sql } };
}
