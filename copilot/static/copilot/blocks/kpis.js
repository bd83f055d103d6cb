import { html } from "copilot/vendor/preact.js";
import { columnOf, valuesOf } from "./format.js";
import { Table } from "./table.js";

const MAX_TILES = 24;

/** @param {import("./types.js").BlockProps} props */
export function Kpis(props) {
  const { block } = props;
  const values = valuesOf(block).map((name) => columnOf(block, name));
  if (block.rows.length * values.length > MAX_TILES) return html`<${Table} ...${props} />`;
  const label = block.map.label ? columnOf(block, block.map.label) : null;
  const tiles = block.rows.flatMap((row) =>
    values.map((value) => {
      const names = [label?.text(row), (!label || values.length > 1) && value.heading];
      return { name: names.filter(Boolean).join(" · "), text: value.text(row) };
    }),
  );
  const longest = Math.max(...tiles.map(({ text }) => text.length));
  // A single figure is named by the block's title.
  const isNamed = tiles.length === 1 && block.title && !label;
  return html`<dl class="block-kpis" style=${{ "--length": Math.min(longest, 20) }}>
    ${tiles.map(({ name, text }) => html`<div><dt class=${isNamed ? "visually-hidden" : null}>${name}</dt><dd>${text}</dd></div>`)}
  </dl>`;
}
