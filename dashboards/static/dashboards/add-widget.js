// Putting one of the user's widgets, or a copy of a favourite, on a dashboard.

import { api } from "copilot/lib/api.js";
import { useAction, useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Button, Icon, IconButton } from "copilot/ui/button.js";
import { Dialog } from "copilot/ui/dialog.js";
import { Alert, Failure, Loading } from "copilot/ui/status.js";
import { Plus } from "copilot/vendor/dashboard-icons.js";
import { ChartColumn, Star, Trash2 } from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";
import { DeleteDialog } from "./naming.js";
import { FAVORITES, pathOf, WIDGETS } from "./paths.js";

/** @typedef {import("./types.js").Summary & {block?: object}} Candidate a favourite has a `block` */

const Builder = lazy(async () => (await import("copilot/blocks/explore/builder.js")).WidgetBuilder);

/** @param {import("./board.js").DialogProps} props */
export function AddWidget({ dashboard, shelf, onClose }) {
  const saved = useLoad(() => Promise.all([api.get(FAVORITES), api.get(WIDGETS)]));
  const adding = useAction();
  const [isBuilding, setBuilding] = useState(false);
  const [doomed, setDoomed] = useState(/** @type {Candidate | null} */ (null));
  /** @type {Candidate[] | undefined} */
  const candidates = saved.data && [
    ...saved.data[0].favorites,
    ...saved.data[1].widgets.filter(
      (/** @type {Candidate} */ { id }) =>
        !dashboard.layout.some(({ widgetId }) => widgetId === id),
    ),
  ];

  /** @param {Candidate} candidate */
  async function add({ id, block }) {
    if (block) await api.post(`${pathOf(dashboard)}/widgets`, block);
    else
      await shelf.change(dashboard, ({ layout }) => ({
        layout: [...layout.filter(({ widgetId }) => widgetId !== id), { widgetId: id }],
      }));
    await shelf.reload();
    onClose();
  }

  const remove = () => api.delete(`${WIDGETS}/${doomed?.id}`).then(saved.reload).then(shelf.reload);

  /** @param {Candidate} candidate */
  function row(candidate) {
    const title = candidate.title || gettext("Untitled");
    return html`<li>
      <button type="button" disabled=${adding.busy} onClick=${() => adding.run(() => add(candidate))}>
        <${Icon} icon=${candidate.block ? Star : ChartColumn} /><span class="truncate" dir="auto">${title}</span>
      </button>
      ${!candidate.block && html`<${IconButton} icon=${Trash2} label=${interpolate(gettext("Delete %(title)s"), { title })} onClick=${() => setDoomed(candidate)} />`}
    </li>`;
  }

  const warning =
    dashboard.isShared &&
    html`<${Alert} tone="warning"><p>${gettext("This dashboard is shared. Its viewers will see the widget's title and query, with their own figures.")}</p><//>`;
  if (isBuilding) {
    const save = (/** @type {object} */ spec) =>
      api.post(`${pathOf(dashboard)}/widgets`, spec).then(shelf.reload);
    return html`<${Builder} api=${api} onSave=${save} onClose=${onClose}>${warning}<//>`;
  }

  return html`<${Dialog} title=${gettext("Add widget")} onClose=${onClose}>
      <${Button} icon=${Plus} onClick=${() => setBuilding(true)}>${gettext("New widget")}<//>
      <p class="muted">${gettext("Your favourites and other widgets are listed here. You can also ask the copilot, and choose “Add to a dashboard” in the answer's menu.")}</p>
      ${warning}
      ${candidates ? html`<ul class="board-rows board-choices">${candidates.map(row)}</ul>` : !saved.error && html`<${Loading} />`}
      <${Failure} error=${saved.error ?? adding.error} />
    <//>
    ${
      doomed &&
      html`<${DeleteDialog} title=${gettext("Delete this widget?")} name=${doomed.title} onSubmit=${remove} onClose=${() => setDoomed(null)}>
        <p>${gettext("It also leaves every dashboard that shows it.")}</p>
      <//>`
    }`;
}
