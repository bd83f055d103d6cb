import { gettext, interpolate } from "copilot/lib/i18n.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, count, valuesOf } from "../format.js";
import { brief, percent } from "../layout.js";
import { opened } from "../table.js";
import { Canvas, COLORS, Swatch } from "./canvas.js";

/** @typedef {{name: string, amount: number, row?: import("../types.js").Row}} Slice */

/** @param {import("../types.js").BlockProps} props */
export function Donut({ block, onOpen }) {
  const label = columnOf(block, block.map.label);
  const value = columnOf(block, valuesOf(block)[0]);
  const sample = block.rows.find((row) => row[value.at] != null);
  const others = block.rows[block.keys?.indexOf("other") ?? -1];
  /** @type {Slice[]} */
  const slices = block.rows.map((row) => ({
    name: label.text(row) || "–",
    amount: value.number(row) ?? 0,
    row,
  }));
  slices.sort((a, b) => +(a.row === others) - +(b.row === others) || b.amount - a.amount);
  const sum = (/** @type {Slice[]} */ some) => some.reduce((sum, { amount }) => sum + amount, 0);
  const total = sum(slices);
  if (slices.length > COLORS) {
    const rest = slices.splice(COLORS - 1);
    const counted = interpolate(gettext("Others (%(count)s)"), { count: count(rest.length) });
    slices.push({ name: others ? gettext("Others") : counted, amount: sum(rest) });
  }
  const text = (/** @type {Slice} */ { row, amount }) =>
    row ? value.text(row) : value.write(amount, sample);
  const whole = brief(value)(total, sample);
  const marks = slices.flatMap(({ name, row }, index) =>
    row ? { datasetIndex: 0, index, name, row, column: value } : [],
  );

  /** @param {import("./canvas.js").Theme} theme */
  const draw = (theme) => ({
    type: "doughnut",
    data: {
      labels: slices.map(({ name }) => name),
      datasets: [
        {
          data: slices.map(({ amount }) => amount),
          backgroundColor: theme.colors,
          borderColor: theme.surface,
          borderWidth: slices.length > 1 ? 2 : 0,
        },
      ],
    },
    options: { cutout: "66%" },
    tooltip: {
      callbacks: { label: (/** @type {any} */ item) => text(slices[item.dataIndex]) },
    },
  });

  return html`<div class="block-donut">
    <div class="block-ring">
      <p><b style=${{ "--length": whole.length }}>${whole}</b><span class="muted small">${gettext("Total")}</span></p>
      <${Canvas} title=${block.title} draw=${draw} inputs=${[block.rows]} marks=${marks} onOpen=${onOpen} />
    </div>
    <ul>
      ${slices.map(
        (slice, at) => html`<li>
          <${Swatch} at=${at} /><span class="truncate" title=${slice.name}>${slice.name}</span>
          <span class="amount">${slice.row ? opened(value, slice.row, onOpen) : text(slice)}</span>
          <span class="amount muted">${percent(slice.amount / total)}</span>
        </li>`,
      )}
    </ul>
  </div>`;
}
