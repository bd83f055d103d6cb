import { html } from "copilot/vendor/preact.js";
import { columnOf } from "../format.js";
import { brief, Omitted, pivot } from "../layout.js";
import { naturalOrder } from "./order.js";

/** @typedef {import("../types.js").Row} Row */

const MAX_ACROSS = 60;
const MAX_DOWN = 50;
// Past this much colour, the text in a cell would be hard to read.
const STRONGEST_PERCENT = 48;
/** @type {Record<string, [number, number]>} */
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** @param {import("../types.js").BlockProps} props */
export function Heatmap({ block, onOpen }) {
  const [across, down] = [block.map.label, block.map.series].map((name) => columnOf(block, name));
  const byLabel = naturalOrder(block.rows, across, down);
  const bySeries = naturalOrder(block.rows, down, across);
  const all = pivot(block, block.rows.toSorted(byLabel));
  all.series.sort((a, b) => bySeries(a.sample, b.sample));
  const labels = all.labels.slice(0, MAX_ACROSS);
  const series = all.series.slice(0, MAX_DOWN);
  const [{ column }] = series;
  const peak = Math.max(...block.rows.map((row) => Math.abs(column.number(row) ?? 0))) || 1;
  const write = brief(column);
  const first = series[0].rows.find((row) => row && row[column.at] != null);

  /** @param {Row | null} row */
  function cell(row) {
    const value = row && column.number(row);
    if (!row || value === null) return html`<td class="muted">–</td>`;
    const strength = 5 + (Math.abs(value) / peak) * (STRONGEST_PERCENT - 5);
    const color = `var(--copilot-chart-${value < 0 ? 6 : 1})`;
    const background = `color-mix(in srgb, ${color} ${strength}%, var(--copilot-surface))`;
    const text = write(value, row);
    return html`<td style=${{ background }} title=${column.text(row)}>
      ${
        onOpen
          ? html`<button type="button" aria-haspopup="dialog" tabindex=${!first || row === first ? 0 : -1}
              onClick=${() => onOpen(row, column)}>${text}</button>`
          : text
      }
    </td>`;
  }

  /** @type {(scope: string, name: string) => any} */
  const heading = (scope, name) =>
    html`<th scope=${scope} title=${name}><div class="truncate">${name}</div></th>`;
  return html`<table class="block-heatmap" onKeyDown=${move}>
      <thead><tr><td />${labels.map((name) => heading("col", name))}</tr></thead>
      <tbody>
        ${series.map(({ name, rows }) => html`<tr>${heading("row", name)}${rows.slice(0, MAX_ACROSS).map(cell)}</tr>`)}
      </tbody>
    </table>
    <${Omitted} shown=${labels.length} all=${all.labels.length} />
    <${Omitted} shown=${series.length} all=${all.series.length} />`;
}

/** The grid is one stop for Tab, and the arrow keys move inside it. @param {any} event */
function move(event) {
  const from = event.target.closest("td");
  if (!(from && event.key in MOVES)) return;
  event.preventDefault();
  const [down, across] = MOVES[event.key];
  const lines = event.currentTarget.rows;
  for (let step = 1; ; step += 1) {
    const line = lines[from.parentElement.rowIndex + down * step];
    const cell = line?.cells[from.cellIndex + across * step];
    const button = cell?.querySelector("button");
    if (button || !cell) return button?.focus();
  }
}
