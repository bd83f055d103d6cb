import { html } from "copilot/vendor/preact.js";
import { columnOf, valuesOf } from "../format.js";
import { brief, Omitted } from "../layout.js";
import { Canvas, COLORS, Legend, MARKS, numberAxis, shorten } from "./canvas.js";

/** @typedef {import("../format.js").Column} Column */

/** @param {{block: import("../types.js").Block}} props */
export function Scatter({ block }) {
  const [x, y] = valuesOf(block).map((name) => columnOf(block, name));
  const [label, split] = [block.map.label, block.map.series].map(
    (name) => name && columnOf(block, name),
  );
  const groupOf = (/** @type {any[]} */ row) => (split ? split.text(row) : "");
  const placed = block.rows.filter((row) => row[x.at] != null && row[y.at] != null);
  const names = [...new Set(placed.map(groupOf))].slice(0, COLORS);
  const groups = names.map((name) => placed.filter((row) => groupOf(row) === name));

  /** @param {import("./canvas.js").Theme} theme */
  function draw(theme) {
    const axis = (/** @type {Column} */ column) => ({
      ...numberAxis(
        theme,
        column.isAmount ? brief(column, 4) : String,
        block.types[column.at] === "integer",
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
      title: (/** @type {any[]} */ [{ raw }]) =>
        shorten(label ? label.text(raw.row) : groupOf(raw.row), 48),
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
    <${Canvas} title=${block.title} draw=${draw} inputs=${[block.rows]} />
    <${Omitted} shown=${groups.flat().length} all=${block.rows.length} />`;
}
