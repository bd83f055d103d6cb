import { html } from "copilot/vendor/preact.js";
import { columnOf, valuesOf } from "../format.js";
import { brief, grouped, Omitted } from "../layout.js";
import { Canvas, COLORS, Legend, MARKS, numberAxis, shorten, stepFor } from "./canvas.js";

/** @typedef {import("../format.js").Column} Column */

/** @param {import("../types.js").BlockProps} props */
export function Scatter({ block, onOpen }) {
  const [x, y] = valuesOf(block).map((name) => columnOf(block, name));
  const [label, split] = [block.map.label, block.map.series].map(
    (name) => name && columnOf(block, name),
  );
  const groupOf = (/** @type {any[]} */ row) => (split ? split.text(row) : "");
  const placed = block.rows.filter((row) => row[x.at] != null && row[y.at] != null);
  const groups = grouped(placed, (row) => (split ? split.identity(row) : "")).slice(0, COLORS);
  const names = groups.map(([row]) => groupOf(row));
  const nameOf = (/** @type {any[]} */ row) => (label ? label.text(row) : groupOf(row));
  const marks = groups.flatMap((rows, datasetIndex) =>
    rows.map((row, index) => ({ datasetIndex, index, row, column: y, name: nameOf(row) })),
  );

  /** An axis names a currency only if all of its amounts are in it. @param {Column} column */
  function writerFor(column) {
    const write = brief(column, 4);
    const isAlike = new Set(placed.map(column.unitOf)).size === 1;
    return (/** @type {number} */ value) => write(value, isAlike ? placed[0] : null);
  }

  /** @param {import("./canvas.js").Theme} theme */
  function draw(theme) {
    const axis = (/** @type {Column} */ column) => ({
      ...numberAxis(
        theme,
        column.isAmount ? writerFor(column) : String,
        block.types[column.at] === "integer",
        stepFor(column, placed.map(column.number)),
      ),
      grace: "4%",
      title: { display: true, text: shorten(column.heading, 36) },
    });
    const datasets = groups.map((rows, at) => ({
      data: rows.map((row) => ({ x: x.number(row), y: y.number(row), row })),
      backgroundColor: `color-mix(in srgb, ${theme.colors[at]} 70%, transparent)`,
      hoverBackgroundColor: theme.colors[at],
      borderColor: theme.colors[at],
      pointStyle: MARKS[at % MARKS.length],
      pointRadius: placed.length > 200 ? 2.5 : 4,
    }));
    const callbacks = {
      title: (/** @type {any[]} */ [{ raw }]) => shorten(nameOf(raw.row), 48),
      label: (/** @type {any} */ { raw }) =>
        [x, y].map((column) => `${column.heading}: ${column.text(raw.row)}`),
    };
    const options = { scales: { x: axis(x), y: axis(y) }, interaction: { mode: "nearest" } };
    return {
      type: "scatter",
      data: { datasets },
      options,
      tooltip: { callbacks, displayColors: false },
    };
  }

  return html`<${Legend} names=${names} hasMarks />
    <${Canvas} title=${block.title} draw=${draw} inputs=${[block.rows]} marks=${marks} onOpen=${onOpen} />
    <${Omitted} shown=${groups.flat().length} all=${block.rows.length} />`;
}
