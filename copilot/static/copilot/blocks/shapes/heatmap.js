import { html } from "copilot/vendor/preact.js";
import { brief, Omitted, pivot } from "../layout.js";

const MAX_ACROSS = 60;
const MAX_DOWN = 50;
// Past this much colour, the text in a cell would be hard to read.
const STRONGEST_PERCENT = 56;

/** @param {import("../types.js").BlockProps} props */
export function Heatmap({ block }) {
  const all = pivot(block, true);
  const labels = all.labels.slice(0, MAX_ACROSS);
  const series = all.series.slice(0, MAX_DOWN);
  const [{ column }] = series;
  const peak = Math.max(...block.rows.map((row) => Math.abs(row[column.at]))) || 1;
  const write = brief(column);

  /** @param {any} value */
  function cell(value) {
    if (value == null) return html`<td class="muted">–</td>`;
    const strength = 5 + (Math.abs(value) / peak) * (STRONGEST_PERCENT - 5);
    const color = `var(--copilot-chart-${value < 0 ? 6 : 1})`;
    const background = `color-mix(in srgb, ${color} ${strength}%, var(--copilot-surface))`;
    return html`<td style=${{ background }} title=${column.write(value)}>${write(value)}</td>`;
  }

  /** @type {(scope: string, name: string) => any} */
  const heading = (scope, name) =>
    html`<th scope=${scope} title=${name}><div class="truncate">${name}</div></th>`;
  return html`<table class="block-heatmap">
      <thead><tr><td />${labels.map((name) => heading("col", name))}</tr></thead>
      <tbody>
        ${series.map(({ name, cells }) => html`<tr>${heading("row", name)}${cells.slice(0, MAX_ACROSS).map(cell)}</tr>`)}
      </tbody>
    </table>
    <${Omitted} shown=${labels.length} all=${all.labels.length} />
    <${Omitted} shown=${series.length} all=${all.series.length} />`;
}
