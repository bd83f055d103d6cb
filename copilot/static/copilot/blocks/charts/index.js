// The blocks that Chart.js draws. Its options are made here, and never come from a spec.

import { gettext } from "copilot/lib/i18n.js";
import { Empty } from "copilot/ui/status.js";
import { Table2 } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, valuesOf } from "../format.js";
import { openerOf } from "../picks.js";
import { Axes } from "./axes.js";
import { Donut } from "./donut.js";
import { Scatter } from "./scatter.js";

/** @param {import("../types.js").BlockProps} props */
export function Chart(props) {
  const { block } = props;
  const onOpen = openerOf(props);
  const amounts = valuesOf(block).flatMap((name) => block.rows.map(columnOf(block, name).number));
  if (amounts.every((amount) => amount === null))
    return html`<${Empty} icon=${Table2}>${gettext("No data")}<//>`;
  if (block.type === "scatter") return html`<${Scatter} block=${block} onOpen=${onOpen} />`;
  // Shares need all of a whole, and no part of it below zero.
  const isWhole = !block.truncated && !block.notAdded;
  const hasShares = isWhole && amounts.some(Boolean) && !amounts.some((one) => Number(one) < 0);
  if (block.type === "donut" && hasShares)
    return html`<${Donut} block=${block} onOpen=${onOpen} />`;
  const type = block.type === "donut" ? "bar" : block.type;
  return html`<${Axes} block=${{ ...block, type }} onOpen=${onOpen} />
    ${block.notAdded && html`<p class="block-note">${block.notAdded}</p>`}`;
}
