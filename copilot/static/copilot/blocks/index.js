// Renders a block of any type. The chat imports this module on its first block.
// A host adds a type from a module named in COPILOT_EXTRA_SCRIPTS:
//   registerBlock("map", ({ block, api }) => html`…`);

import { config } from "copilot/lib/config.js";
import { useLoad } from "copilot/lib/hooks.js";
import { html } from "copilot/vendor/preact.js";

/** @typedef {{block: any, api: import("copilot/lib/api.js").Api}} BlockProps */

/** @type {Map<string, (props: BlockProps) => any>} */
const renderers = new Map([["kpis", Kpis]]);

/** @param {string} type @param {(props: BlockProps) => any} component */
export function registerBlock(type, component) {
  renderers.set(type, component);
}

// Not awaited here, since these modules import this one.
const extensions = Promise.allSettled(config.extensions.map((url) => import(url)));

/** @param {BlockProps} props */
export function Block({ block, api }) {
  if (!useLoad(() => extensions).data) return null;
  return html`<figure class="block card">
    <figcaption>${block.title}</figcaption>
    <${renderers.get(block.type) ?? Table} block=${block} api=${api} />
  </figure>`;
}

/** @param {BlockProps} props */
function Table({ block }) {
  /** @type {{columns?: string[], rows?: unknown[][]}} */
  const { columns = [], rows = [] } = block;
  return html`<div class="block-table" tabindex="0" role="group" aria-label=${block.title}>
    <table>
      <thead><tr>${columns.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
      <tbody>
        ${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${String(cell ?? "")}</td>`)}</tr>`)}
      </tbody>
    </table>
  </div>`;
}

/** @param {BlockProps} props */
function Kpis({ block }) {
  /** @type {{columns: string[], rows: unknown[][]}} */
  const { columns, rows } = block;
  return html`<dl class="block-kpis">
    ${columns.map((name, at) => html`<div><dt>${name}</dt><dd>${String(rows[0]?.[at] ?? "–")}</dd></div>`)}
  </dl>`;
}
