import { gettext, interpolate } from "copilot/lib/i18n.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, count, valuesOf } from "../format.js";
import { brief, percent } from "../layout.js";
import { Canvas, COLORS, Swatch } from "./canvas.js";

/** @param {{block: import("../types.js").Block}} props */
export function Donut({ block }) {
  const label = columnOf(block, block.map.label);
  const value = columnOf(block, valuesOf(block)[0]);
  const slices = block.rows.map((row) => ({ name: label.text(row) || "–", amount: row[value.at] }));
  slices.sort((a, b) => b.amount - a.amount);
  const sum = (/** @type {typeof slices} */ some) =>
    some.reduce((sum, { amount }) => sum + Number(amount), 0);
  const total = sum(slices);
  if (slices.length > COLORS) {
    const rest = slices.splice(COLORS - 1);
    const name = interpolate(gettext("Others (%(count)s)"), { count: count(rest.length) });
    slices.push({ name, amount: sum(rest) });
  }

  /** @param {import("./canvas.js").Theme} theme */
  const draw = (theme) => ({
    type: "doughnut",
    data: {
      labels: slices.map(({ name }) => name),
      datasets: [
        {
          data: slices.map(({ amount }) => Number(amount)),
          backgroundColor: theme.colors,
          borderColor: theme.surface,
          borderWidth: slices.length > 1 ? 2 : 0,
        },
      ],
    },
    options: { cutout: "66%" },
    tooltip: {
      callbacks: { label: (/** @type {any} */ item) => value.write(slices[item.dataIndex].amount) },
    },
  });

  return html`<div class="block-donut">
    <div class="block-ring">
      <p><b>${brief(value)(total)}</b><span class="muted small">${gettext("Total")}</span></p>
      <${Canvas} title=${block.title} draw=${draw} inputs=${[block.rows]} />
    </div>
    <ul>
      ${slices.map(
        ({ name, amount }, at) => html`<li>
          <${Swatch} at=${at} /><span class="truncate" title=${name}>${name}</span>
          <span class="amount">${value.write(amount)}</span>
          <span class="amount muted">${percent(amount / total)}</span>
        </li>`,
      )}
    </ul>
  </div>`;
}
