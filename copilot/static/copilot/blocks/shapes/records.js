import { html } from "copilot/vendor/preact.js";
import { columnOf, valuesOf } from "../format.js";
import { Omitted } from "../layout.js";
import { linked, opened } from "../table.js";

/** @typedef {import("../types.js").BlockProps} BlockProps */

const MAX_ITEMS = 100;

/** @param {import("../types.js").Block} block */
function partsOf(block) {
  const part = (/** @type {string | undefined} */ name) =>
    name ? columnOf(block, name) : undefined;
  const { map, hints } = block;
  return {
    label: columnOf(block, map.label),
    value: part(valuesOf(block)[0]),
    detail: part(map.detail),
    key: part(block.columns.find((name) => hints?.[name]?.isOwnKey)),
    rows: block.rows.slice(0, MAX_ITEMS),
  };
}

/** @param {BlockProps} props */
export function List({ block, onOpen }) {
  const { label, value, detail, key, rows } = partsOf(block);
  return html`<ul class="block-list">
      ${rows.map(
        (row) => html`<li>
          <div>${linked(label, row, key)}${detail && html`<p class="muted small">${detail.text(row)}</p>`}</div>
          ${value && html`<b class="amount">${opened(value, row, onOpen)}</b>`}
        </li>`,
      )}
    </ul>
    <${Omitted} shown=${rows.length} all=${block.rows.length} />`;
}

/** @param {BlockProps} props */
export function Timeline({ block }) {
  const { label, detail, key, rows } = partsOf(block);
  const time = columnOf(block, block.map.time);
  return html`<ol class="block-timeline">
      ${rows.map(
        (row) => html`<li>
          <p class="muted small">${time.text(row)}</p>
          <b>${linked(label, row, key)}</b>
          ${detail && row[detail.at] != null && html`<p class="muted">${detail.text(row)}</p>`}
        </li>`,
      )}
    </ol>
    <${Omitted} shown=${rows.length} all=${block.rows.length} />`;
}

/** @param {BlockProps} props */
export function Detail({ block }) {
  const [row] = block.rows;
  const { label, key } = partsOf(block);
  const columns = block.columns.map((name) => columnOf(block, name));
  return html`<dl class="block-detail">
      ${columns.map(
        (column) => html`<div>
          <dt>${column.heading}</dt>
          <dd>${linked(column, row, column.name === label.name ? key : column)}</dd>
        </div>`,
      )}
    </dl>
    <${Omitted} shown=${1} all=${block.rows.length} />`;
}
