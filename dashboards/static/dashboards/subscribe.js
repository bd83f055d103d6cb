// The form that makes or changes a subscription.

import { runRequest, specOf } from "copilot/blocks/requests.js";
import { api, timeZone } from "copilot/lib/api.js";
import { config } from "copilot/lib/config.js";
import { useFeature } from "copilot/lib/features.js";
import { useAction, useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { Dialog, FormDialog } from "copilot/ui/dialog.js";
import { Alert, Failure } from "copilot/ui/status.js";
import { Play } from "copilot/vendor/dashboard-icons.js";
import { html, useRef, useState } from "copilot/vendor/preact.js";
import { changes, pathOf, SUBSCRIPTIONS } from "./paths.js";
import { ConditionFields, conditionOf, ScheduleFields } from "./subscription-fields.js";

/** @typedef {import("./types.js").Subscription} Subscription @typedef {import("./types.js").Dashboard} Dashboard */
/** @typedef {{id: number | string, name: string}} Target */

/** @param {import("./board.js").DialogProps} props */
export function SubscribeToDashboard({ dashboard, run, onClose }) {
  const { values } = runRequest(dashboard.filters, run.values);
  return html`<${SubscriptionDialog} target=${{ dashboardId: dashboard.id, values }} name=${dashboard.title}
    dashboard=${dashboard} isFiltered=${dashboard.filters.length > 0} onClose=${onClose} />`;
}

/** @param {import("copilot/blocks/types.js").BlockProps & {widget?: {id: number, dashboard: Dashboard}, onClose: () => void}} props */
export function SubscribeToBlock({ block, filters, values, widget, onClose }) {
  const shown = widget ? { widgetId: widget.id } : { block: specOf(block) };
  return html`<${SubscriptionDialog} target=${{ ...shown, ...runRequest(filters, values) }} name=${block.title}
    block=${block} dashboard=${widget?.dashboard} isFiltered=${Boolean(filters?.length)} onClose=${onClose} />`;
}

/**
 * With a `target` it makes one, and with `old` it changes that one.
 * @param {{target?: object, old?: Subscription, name: string, block?: import("./types.js").Block,
 *   dashboard?: Dashboard, isFiltered?: boolean, onClose: () => void}} props
 */
export function SubscriptionDialog({ target, old, name, block, dashboard, isFiltered, onClose }) {
  const [schedule, setSchedule] = useState(old?.schedule ?? { every: "week", at: "08:00" });
  const zone = old?.timeZone ?? timeZone;
  const query = { schedule: JSON.stringify(schedule), zone };
  const preview = useLoad(() => api.get(`${SUBSCRIPTIONS}/next`, query), [query.schedule]);
  const canShare = useFeature("share_dashboards") && dashboard?.canEdit && dashboard.isShared;
  const audience = useLoad(
    async () => (canShare ? (await api.get(`${pathOf(dashboard)}/share`)).named : null),
    [canShare],
  );
  const saved = useRef(/** @type {Subscription | null} */ (null));
  const [isDone, setDone] = useState(false);
  const title = old ? gettext("Change the subscription") : gettext("Subscribe");

  /** @param {FormData} form */
  async function save(form) {
    const body = { schedule, timeZone: zone, condition: conditionOf(form, block) };
    if (form.has("audience")) {
      const chosen = { users: form.getAll("users"), groups: form.getAll("groups") };
      if (!chosen.users.length && !chosen.groups.length)
        throw new Error(gettext("Choose who gets it."));
      Object.assign(body, chosen);
    }
    saved.current = await (old
      ? api.patch(`${SUBSCRIPTIONS}/${old.id}`, body)
      : api.post(SUBSCRIPTIONS, { ...target, ...body }));
    changes.postMessage("subscribed");
  }

  if (isDone && saved.current)
    return html`<${Subscribed} title=${title} subscription=${saved.current} onClose=${onClose} />`;
  const { next, address, userId, warnings = [] } = preview.data ?? {};
  return html`<${FormDialog} title=${title} action=${old ? gettext("Save") : gettext("Subscribe")} onSubmit=${save}
    onClose=${() => (saved.current && !old ? setDone(true) : onClose())}>
    <p dir="auto"><b>${name}</b>${isFiltered && html`<br /><span class="muted small">${gettext("With the filters as they are set now.")}</span>`}</p>
    ${(block || old?.condition) && html`<${ConditionFields} block=${block} old=${old?.condition} />`}
    <${ScheduleFields} schedule=${schedule} onChange=${setSchedule} />
    <p class="muted small" role="status">${next && interpolate(gettext("Next: %(time)s"), { time: next })}</p>
    ${
      audience.data && userId !== undefined
        ? html`<${Audience} named=${audience.data} userId=${userId} old=${old} />`
        : !old &&
          address &&
          html`<p class="muted small">${interpolate(gettext("It goes to %(address)s."), { address })}</p>`
    }
    <${Warnings} warnings=${warnings} />
    <${Failure} error=${preview.error ?? audience.error} />
  <//>`;
}

/** @param {{named: Record<"users" | "groups", Target[]>, userId: Target["id"], old?: Subscription}} props */
function Audience({ named, userId, old }) {
  /** @type {Record<"users" | "groups", Target["id"][]>} */
  const chosen = old ?? { users: [userId], groups: [] };
  const users = [
    { id: userId, name: gettext("Me") },
    ...named.users.filter(({ id }) => id !== userId),
  ];
  // Those whom the API has named, and who view it through a group, are not listed and stay.
  const unlisted = chosen.users.filter((id) => !users.some((one) => one.id === id));
  /** @type {(kind: "users" | "groups") => (target: Target) => any} */
  const box = (kind) => (target) =>
    html`<label key=${kind + target.id} class="check">
    <input type="checkbox" name=${kind} value=${target.id} defaultChecked=${chosen[kind].includes(target.id)} />${target.name}
  </label>`;
  return html`<fieldset class="subscription-audience">
    <legend>${gettext("Send it to")}</legend>
    <input type="hidden" name="audience" />
    ${unlisted.map((id) => html`<input type="hidden" name="users" value=${id} />`)}
    ${users.map(box("users"))}${named.groups.map(box("groups"))}
    <p class="muted small">${gettext("Each gets their own figures, and can stop it.")}</p>
  </fieldset>`;
}

/** @param {{title: string, subscription: Subscription, onClose: () => void}} props */
function Subscribed({ title, subscription, onClose }) {
  const { words, condition, warnings } = subscription;
  const next = condition
    ? gettext("Subscribed. It is first checked on %(time)s.")
    : gettext("Subscribed. It is first sent on %(time)s.");
  const trial = useSendNow(subscription);
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <${Alert} tone="success"><p>${interpolate(next, { time: words.next })}</p><//>
    <${Warnings} warnings=${warnings} />
    ${trial.outcome}
    <div class="actions">
      <a class="button" href="${config.dashboardsUrl}#subscriptions" target="_blank" onClick=${onClose}>${gettext("Subscriptions")}</a>
      ${trial.button}
      <${Button} kind="primary" autofocus onClick=${onClose}>${gettext("Done")}<//>
    </div>
  <//>`;
}

/** @param {Subscription} subscription */
export function useSendNow({ id }) {
  const { run, busy, error } = useAction();
  const [address, setAddress] = useState("");
  async function send() {
    setAddress("");
    setAddress((await api.post(`${SUBSCRIPTIONS}/${id}/send`)).sentTo);
  }
  const sent = interpolate(gettext("Sent to %(address)s."), { address });
  return {
    button: html`<${Button} icon=${Play} disabled=${busy} onClick=${() => run(send)}>${gettext("Send now")}<//>`,
    outcome: html`<${Failure} error=${error} />${address && html`<${Alert} tone="success"><p>${sent}</p><//>`}`,
  };
}

/** @param {{warnings?: string[]}} props */
export function Warnings({ warnings = [] }) {
  return warnings.map((text) => html`<${Alert} tone="warning"><p>${text}</p><//>`);
}
