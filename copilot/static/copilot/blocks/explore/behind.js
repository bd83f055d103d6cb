// The rows behind one figure, and the filters that its group can set.

import { useLoad } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { Dialog } from "copilot/ui/dialog.js";
import { Alert, Failure, Loading } from "copilot/ui/status.js";
import { html } from "copilot/vendor/preact.js";
import { Block } from "../index.js";
import { groupsOf, picksOf } from "../picks.js";
import { runRequest, specOf } from "../requests.js";

/** @typedef {import("../types.js").BlockProps & {row: import("../types.js").Row, column: import("../format.js").Column}} FigureProps */

/** @param {FigureProps & {onClose: () => void}} props */
export function Behind({ onClose, ...props }) {
  const { block, row, column, onPick } = props;
  const names = [...groupsOf(block).map((group) => group.text(row)), column.heading];
  const title = `${names.join(" · ")}: ${column.text(row)}`;
  const picks = onPick?.(picksOf(block, row)) ?? [];

  /** @param {import("copilot/ui/menu.js").MenuItem} item */
  function button({ label, icon, onSelect }) {
    function pick() {
      onClose();
      onSelect();
    }
    return html`<${Button} icon=${icon} onClick=${pick}>${label}<//>`;
  }

  return html`<${Dialog} title=${title} onClose=${onClose} wide=${Boolean(block.keys)}>
    ${picks.length > 0 && html`<div class="block-picks">${picks.map(button)}</div>`}
    ${block.keys && html`<${Rows} ...${props} />`}
  <//>`;
}

/** @param {FigureProps} props */
function Rows({ block, api, row, column, filters, values }) {
  const { data, error, reload } = useLoad(() => {
    const drill = { group: block.keys?.[block.rows.indexOf(row)], measure: column.name };
    // Rows that were rounded one by one would not add up.
    const { unit, format } = column.style;
    const style = { unit, format: format === "percent" ? format : undefined };
    const spec = { ...specOf(block), style, title: gettext("The rows behind it") };
    return api.post("embed/v1/blocks/run", { block: spec, drill, ...runRequest(filters, values) });
  });
  if (!data)
    return error ? html`<${Failure} error=${error} onRetry=${reload} />` : html`<${Loading} />`;
  const total = data.block.totals?.[column.name];
  const hasChanged = total !== undefined && column.write(total, row) !== column.text(row);
  const changed = gettext(
    "The data has changed since the figure was drawn. These are today's rows.",
  );
  return html`${hasChanged && html`<${Alert} tone="warning">${changed}<//>`}
    <div class="block-behind"><${Block} block=${data.block} api=${api} filters=${filters} values=${values} actions=${[]} /></div>`;
}
