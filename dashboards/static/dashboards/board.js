// One dashboard on the page: its heading, what can be done with it, and its widgets.

import { locale } from "copilot/blocks/format.js";
import { api } from "copilot/lib/api.js";
import { useFeature } from "copilot/lib/features.js";
import { useAction } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Button, Icon, IconButton } from "copilot/ui/button.js";
import { Menu } from "copilot/ui/menu.js";
import { Empty, Failure } from "copilot/ui/status.js";
import { House, LayoutDashboard, Plus, Printer, Share2 } from "copilot/vendor/dashboard-icons.js";
import {
  Check,
  Clock,
  Copy,
  ExternalLink,
  Funnel,
  Pencil,
  RefreshCw,
  Trash2,
} from "copilot/vendor/icons.js";
import { html, useEffect, useState } from "copilot/vendor/preact.js";
import { useValues } from "./address.js";
import { Filters, Grid } from "./grid.js";
import { DeleteDialog, TitleDialog } from "./naming.js";
import { pageOf, pathOf } from "./paths.js";
import { useResults } from "./results.js";

/**
 * @typedef {import("./types.js").Dashboard} Dashboard
 * @typedef {object} BoardProps
 * @property {Dashboard} dashboard
 * @property {import("./shelf.js").Shelf} shelf
 * @property {boolean} isNarrow
 * @property {(dashboard?: Dashboard) => Promise<void>} [open] absent on a start page, which only shows it
 * @typedef {BoardProps & {run: import("./results.js").Results, onClose: () => void}} DialogProps
 */

const Editor = lazy(async () => (await import("./editor.js")).Editor);

const WidgetFields = lazy(async () => (await import("./edit-filters.js")).WidgetFields);

/** @type {Record<string, (props: DialogProps) => any>} */
const DIALOGS = {
  add: lazy(async () => (await import("./add-widget.js")).AddWidget),
  filters: lazy(async () => (await import("./edit-filters.js")).EditFilters),
  share: lazy(async () => (await import("./share.js")).Share),
  subscribe: lazy(async () => (await import("./subscribe.js")).SubscribeToDashboard),
  rename({ dashboard, shelf, onClose }) {
    const rename = (/** @type {string} */ title) =>
      api.patch(pathOf(dashboard), { title }).then(shelf.reload);
    return html`<${TitleDialog} title=${gettext("Rename dashboard")} initial=${dashboard.title} onSubmit=${rename} onClose=${onClose} />`;
  },
  delete({ dashboard, open, onClose }) {
    const remove = () => api.delete(pathOf(dashboard)).then(() => open?.());
    return html`<${DeleteDialog} title=${gettext("Delete this dashboard?")} name=${dashboard.title} onSubmit=${remove} onClose=${onClose}>
      ${dashboard.isShared && html`<p>${gettext("Those you have shared it with will lose it too.")}</p>`}
    <//>`;
  },
};

/** @param {BoardProps} props */
export function Board(props) {
  const { dashboard, shelf, open } = props;
  const run = useResults(dashboard, useValues(dashboard));
  const [isEditing, setEditing] = useState(false);
  const [dialog, setDialog] = useState("");
  const [picking, setPicking] = useState(/** @type {import("./types.js").Summary | null} */ (null));
  const action = useAction();
  const [canKeep, canShare] = [useFeature("own_dashboards"), useFeature("share_dashboards")];
  const canSubscribe = useFeature("subscribe");
  const { title, canEdit, isHome } = dashboard;
  const path = pathOf(dashboard);
  useEffect(() => {
    document.title = title;
  }, [title]);

  /** @type {(name: string, icon: any, label: string, kind?: string) => any} */
  const opener = (name, icon, label, kind) =>
    html`<${Button} kind=${kind} icon=${icon} onClick=${() => setDialog(name)}>${label}<//>`;
  const toggleHome = () => (isHome ? api.delete : api.post)(`${path}/home`).then(shelf.reload);
  const menu = [
    {
      label: isHome ? gettext("Stop using as home") : gettext("Use as home"),
      icon: House,
      onSelect: () => action.run(toggleHome),
    },
    canEdit && { label: gettext("Rename"), icon: Pencil, onSelect: () => setDialog("rename") },
    canKeep && {
      label: gettext("Duplicate"),
      icon: Copy,
      onSelect: () => action.run(() => api.post(`${path}/duplicate`).then(open)),
    },
    canSubscribe && {
      label: gettext("Subscribe…"),
      icon: Clock,
      onSelect: () => setDialog("subscribe"),
    },
    { label: gettext("Print"), icon: Printer, onSelect: () => print() },
    canEdit && {
      label: gettext("Delete"),
      icon: Trash2,
      danger: true,
      onSelect: () => setDialog("delete"),
    },
  ];
  const ownersButtons = html`
    ${isEditing ? [opener("add", Plus, gettext("Add widget")), opener("filters", Funnel, gettext("Filters"))] : (canShare || dashboard.isShared) && opener("share", Share2, gettext("Share"))}
    <${Button} kind=${isEditing ? "primary" : undefined} icon=${isEditing ? Check : Pencil} onClick=${() => setEditing(!isEditing)}>
      ${isEditing ? gettext("Done") : gettext("Edit")}
    <//>`;
  const elsewhere = gettext("Open in My Dashboards");

  return html`<header class="board-heading">
      <div><h1 dir="auto">${title}</h1><p class="muted small">${describe(dashboard, run.finishedAt)}</p></div>
      <div class="actions no-print">
        <${IconButton} icon=${RefreshCw} label=${gettext("Refresh")} aria-busy=${Boolean(run.isRunning)} onClick=${run.refresh} />
        ${open && canEdit && ownersButtons}
        ${
          open
            ? html`<${Menu} label=${gettext("Dashboard options")} items=${menu} />`
            : html`<a class="icon-button" href=${pageOf(dashboard)} target="_blank" aria-label=${elsewhere} title=${elsewhere}><${Icon} icon=${ExternalLink} /></a>`
        }
      </div>
    </header>
    <${Failure} error=${action.error} />
    <${Filters} run=${run} />
    ${
      dashboard.layout.length
        ? html`<${isEditing ? Editor : Grid} ...${props} run=${run} onPickFields=${canEdit ? setPicking : undefined} />`
        : html`<${Empty} icon=${LayoutDashboard}>
            <p>${gettext("This dashboard has no widgets yet.")}</p>
            ${open && canEdit && !isEditing && opener("add", Plus, gettext("Add widget"), "primary")}
          <//>`
    }
    ${picking && html`<${WidgetFields} ...${props} run=${run} widget=${picking} onClose=${() => setPicking(null)} />`}
    ${dialog && html`<${DIALOGS[dialog]} ...${props} run=${run} onClose=${() => setDialog("")} />`}`;
}

/** @param {Dashboard} dashboard @param {Date} [finishedAt] */
function describe({ canEdit, isShared, owner }, finishedAt) {
  const giver = owner
    ? interpolate(gettext("Shared by %(name)s"), { name: owner })
    : gettext("Shared with you");
  const time = finishedAt?.toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
  return [
    canEdit ? (isShared ? gettext("Shared by you") : gettext("Only you see it")) : giver,
    time && interpolate(gettext("Updated %(time)s"), { time }),
  ]
    .filter(Boolean)
    .join(" · ");
}
