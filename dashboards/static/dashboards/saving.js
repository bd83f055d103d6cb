// What this app adds to a block's menu, and to a dashboard in the chat.

import { runRequest, specOf } from "copilot/blocks/requests.js";
import { api } from "copilot/lib/api.js";
import { useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Button } from "copilot/ui/button.js";
import { Dialog, FormDialog } from "copilot/ui/dialog.js";
import { Field } from "copilot/ui/field.js";
import { Alert, Failure } from "copilot/ui/status.js";
import { Pin } from "copilot/vendor/dashboard-icons.js";
import { Clock, Star } from "copilot/vendor/icons.js";
import { html, useRef, useState } from "copilot/vendor/preact.js";
import { TitleField } from "./naming.js";
import { changes, DASHBOARDS, FAVORITES, pageOf, pathOf, WIDGETS } from "./paths.js";

/** @typedef {import("./types.js").Block} Block @typedef {import("./types.js").Dashboard} Dashboard */
/** @typedef {{block: Block, onClose: () => void}} SaverProps @typedef {{message: string, dashboard?: Dashboard}} Saved */

export const actions = [
  { label: gettext("Save as favourite"), icon: Star, Dialog: SaveFavorite },
  { label: gettext("Add to a dashboard"), icon: Pin, Dialog: AddToDashboard },
];

export const subscribing = {
  label: gettext("Subscribe or set an alert…"),
  icon: Clock,
  Dialog: lazy(async () => (await import("./subscribe.js")).SubscribeToBlock),
};

/** @param {SaverProps} props */
function SaveFavorite({ block, onClose }) {
  /** @param {FormData} form */
  async function save(form) {
    await api.post(FAVORITES, { ...Object.fromEntries(form), block: specOf(block) });
    return { message: gettext("Saved. You will find it under the star in the chat.") };
  }
  return html`<${SavingDialog} title=${gettext("Save as favourite")} action=${gettext("Save")} save=${save} onClose=${onClose}>
    <${TitleField} initial=${block.title} hint=${hintFor(block)} autofocus />
    <${Field} as="textarea" label=${gettext("Note (optional)")} name="note" rows="2" maxlength="2000" />
  <//>`;
}

/** @param {SaverProps} props */
function AddToDashboard({ block, onClose }) {
  const { data, error, reload } = useLoad(() => api.get(DASHBOARDS));
  const [picked, setPicked] = useState(/** @type {string | null} */ (null));
  if (!data && !error) return null;
  /** @type {Dashboard[]} */
  const own = data?.dashboards.filter((/** @type {Dashboard} */ one) => one.canEdit) ?? [];
  const target =
    picked === null
      ? (own.find((one) => one.isHome) ?? own[0])
      : own.find(({ id }) => String(id) === picked);

  /** @param {FormData} form */
  async function save(form) {
    const spec = { ...specOf(block), title: form.get("title") };
    if (!target) return create(form.get("dashboard"), [spec]);
    await api.post(`${pathOf(target)}/widgets`, spec);
    return savedTo(target);
  }

  return html`<${SavingDialog} title=${gettext("Add to a dashboard")} action=${gettext("Add")} save=${save} onClose=${onClose}>
    <${TitleField} initial=${block.title} hint=${hintFor(block)} autofocus />
    <${Failure} error=${error} onRetry=${reload} />
    ${
      own.length > 0 &&
      html`<${Field} as="select" label=${gettext("Dashboard")} value=${String(target?.id ?? "")}
        onChange=${(/** @type {any} */ event) => setPicked(event.target.value)}>
        ${own.map(({ id, title }) => html`<option value=${String(id)}>${title}</option>`)}
        <option value="">${gettext("New dashboard…")}</option>
      <//>`
    }
    ${!target && html`<${TitleField} label=${gettext("The new dashboard's title")} name="dashboard" />`}
    ${target?.isShared && html`<${Alert} tone="warning"><p>${gettext("This dashboard is shared. Its viewers will see this title and query, with their own figures.")}</p><//>`}
  <//>`;
}

/** @param {{title: string, blocks: Block[], filters: import("./types.js").Filter[]}} props */
export function SaveDashboard({ title, blocks, filters }) {
  const [isOpen, setOpen] = useState(false);
  const label = gettext("Save as a dashboard");
  const save = (/** @type {FormData} */ form) =>
    create(form.get("title"), blocks.map(specOf), runRequest(filters).filters);
  return html`<div class="actions"><${Button} icon=${Pin} onClick=${() => setOpen(true)}>${label}<//></div>
    ${
      isOpen &&
      html`<${SavingDialog} title=${label} action=${gettext("Save")} save=${save} onClose=${() => setOpen(false)}>
        <${TitleField} initial=${title} autofocus />
      <//>`
    }`;
}

/**
 * A form that gives way to word of what was saved, and where.
 * @param {{title: string, action: string, save: (form: FormData) => Promise<Saved>, onClose: () => void, children?: any}} props
 */
function SavingDialog({ save, onClose, ...form }) {
  const saved = useRef(/** @type {Saved | null} */ (null));
  const [isDone, setDone] = useState(false);
  /** @param {FormData} values */
  async function submit(values) {
    saved.current = await save(values);
    changes.postMessage("saved");
  }
  if (!isDone || !saved.current)
    return html`<${FormDialog} ...${form} onSubmit=${submit} onClose=${() => (saved.current ? setDone(true) : onClose())} />`;
  const { message, dashboard } = saved.current;
  return html`<${Dialog} title=${form.title} onClose=${onClose}>
    <${Alert} tone="success"><p>${message}</p><//>
    <div class="actions">
      ${dashboard && html`<a class="button" href=${pageOf(dashboard)} target="_blank" onClick=${onClose}>${gettext("Open the dashboard")}</a>`}
      <${Button} kind="primary" autofocus onClick=${onClose}>${gettext("Done")}<//>
    </div>
  <//>`;
}

/** @param {unknown} title @param {object[]} specs @param {object[]} [filters] */
async function create(title, specs, filters) {
  const layout = [];
  for (const spec of specs) layout.push({ widgetId: (await api.post(WIDGETS, spec)).id });
  return savedTo(await api.post(DASHBOARDS, { title, layout, filters }));
}

/** @param {Dashboard} dashboard @returns {Saved} */
const savedTo = (dashboard) => ({
  dashboard,
  message: interpolate(gettext("Saved to “%(title)s”."), { title: dashboard.title }),
});

/** @param {Block} block */
const hintFor = (block) =>
  block.filteredBy
    ? gettext("It is saved without this dashboard's filters.")
    : gettext("The query is saved, so the figures are always fresh.");
