// The blocks that Chart.js draws. Its options are made here, and never come from a spec.

import { gettext } from "copilot/lib/i18n.js";
import { Empty } from "copilot/ui/status.js";
import { Table2 } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, valuesOf } from "../format.js";
import { Axes } from "./axes.js";
import { Donut } from "./donut.js";
import { Scatter } from "./scatter.js";

/** @param {import("../types.js").BlockProps} props */
export function Chart({ block }) {
  const amounts = valuesOf(block).flatMap((name) => block.rows.map(columnOf(block, name).number));
  if (amounts.every((amount) => amount === null))
    return html`<${Empty} icon=${Table2}>${gettext("No data")}<//>`;
  if (block.type === "scatter") return html`<${Scatter} block=${block} />`;
  if (block.type !== "donut") return html`<${Axes} block=${block} />`;
  // Shares need all of a whole, and no part of it below zero.
  const hasShares =
    !block.truncated && amounts.some(Boolean) && !amounts.some((amount) => Number(amount) < 0);
  return hasShares
    ? html`<${Donut} block=${block} />`
    : html`<${Axes} block=${{ ...block, type: "bar" }} />`;
}
