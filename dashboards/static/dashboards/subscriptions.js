// The page that lists a user's subscriptions, and those addressed to them.

import { locale } from "copilot/blocks/format.js";
import { api } from "copilot/lib/api.js";
import { useFeature } from "copilot/lib/features.js";
import { useAction } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { Menu } from "copilot/ui/menu.js";
import { Empty, Failure, Loading } from "copilot/ui/status.js";
import { Clock, Pencil, Square, Trash2 } from "copilot/vendor/icons.js";
import { html, useEffect, useState } from "copilot/vendor/preact.js";
import { DeleteDialog } from "./naming.js";
import { SUBSCRIPTIONS } from "./paths.js";
import { SubscriptionDialog, useSendNow, Warnings } from "./subscribe.js";

/** @typedef {import("./types.js").Subscription} Subscription @typedef {import("./types.js").Dashboard} Dashboard */

const GOOD_OUTCOMES = ["sent", "quiet", "checked"];

/** @param {{found: {data?: any, error?: Error, reload: () => void}, dashboards: Dashboard[]}} props */
export function Subscriptions({ found: { data, error, reload }, dashboards }) {
  const title = gettext("Subscriptions");
  useEffect(() => {
    document.title = title;
  }, []);
  /** @type {Subscription[]} */
  const all = data?.subscriptions ?? [];
  const none = gettext(
    "You have no subscriptions. Choose “Subscribe…” in the menu of a dashboard or a chart, or ask for one in the chat.",
  );
  return html`<header class="board-heading"><h1>${title}</h1></header>
    <${Failure} error=${error} onRetry=${reload} />
    ${!data && !error && html`<${Loading} />`}
    ${data && !all.length && html`<${Empty} icon=${Clock}><p>${none}</p><//>`}
    ${
      all.length > 0 &&
      html`<${Warnings} warnings=${data.warnings} />
        <ul class="subscriptions">
          ${all.map((one) => html`<${Item} key=${one.id} subscription=${one} dashboard=${dashboardOf(one, dashboards)} reload=${reload} />`)}
        </ul>`
    }`;
}

/** @param {Subscription} subscription @param {Dashboard[]} dashboards */
const dashboardOf = ({ dashboardId, widgetId }, dashboards) =>
  dashboards.find((one) => one.id === dashboardId || one.widgets.some(({ id }) => id === widgetId));

/** @param {{subscription: Subscription, dashboard?: Dashboard, reload: () => void}} props */
function Item({ subscription, dashboard, reload }) {
  const { id, title, words, state, canEdit, owner, outcomes } = subscription;
  const [dialog, setDialog] = useState("");
  const canChange = useFeature("subscribe") && canEdit;
  const action = useAction();
  const trial = useSendNow(subscription);
  const path = `${SUBSCRIPTIONS}/${id}`;
  const post = (/** @type {string} */ verb) =>
    action.run(() => api.post(`${path}/${verb}`).then(reload));
  const menu = [
    canChange && { label: gettext("Change…"), icon: Pencil, onSelect: () => setDialog("change") },
    state === "receiving" && {
      label: gettext("Stop it for me"),
      icon: Square,
      onSelect: () => post("stop"),
    },
    canEdit && {
      label: gettext("Delete"),
      icon: Trash2,
      danger: true,
      onSelect: () => setDialog("delete"),
    },
  ];
  const resume = { invited: gettext("Accept"), stopped: gettext("Start again") }[state];
  const status = {
    invited: gettext("You get it once you accept."),
    stopped: gettext("You have stopped it."),
    others: gettext("It goes to others, and not to you."),
  }[state];
  function close() {
    setDialog("");
    reload();
  }

  return html`<li class="card">
    <div>
      <h2 dir="auto">${dashboard ? html`<a href="#${dashboard.id}">${title}</a>` : title}</h2>
      ${words.condition && html`<p>${interpolate(gettext("Alert: %(condition)s."), words)}</p>`}
      <p>${words.schedule} ${!canEdit && interpolate(gettext("%(name)s set this up."), { name: owner })}</p>
      ${status && html`<p><b>${status}</b></p>`}
      ${!resume && html`<p class="muted small">${interpolate(gettext("Next: %(time)s"), { time: words.next })}</p>`}
      ${outcomes.map((one) => html`<${Outcome} ...${one} isCounted=${outcomes.length > 1 || one.count > 1} />`)}
    </div>
    <div class="actions">
      ${resume && html`<${Button} kind="primary" disabled=${action.busy} onClick=${() => post("accept")}>${resume}<//>`}
      ${trial.button}
      ${menu.some(Boolean) && html`<${Menu} label=${interpolate(gettext("Options of %(title)s"), { title })} items=${menu} />`}
    </div>
    <${Failure} error=${action.error} />
    ${trial.outcome}
    ${dialog === "change" && html`<${SubscriptionDialog} old=${subscription} name=${title} dashboard=${dashboard} onClose=${close} />`}
    ${dialog === "delete" && html`<${DeleteDialog} title=${gettext("Delete this subscription?")} name=${title} onSubmit=${() => api.delete(path)} onClose=${close} />`}
  </li>`;
}

/** @param {Subscription["outcomes"][number] & {isCounted: boolean}} props */
function Outcome({ outcome, label, count, at, isCounted }) {
  const time = new Date(at).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
  const text = isCounted
    ? gettext("Last time, %(time)s: %(label)s. Recipients: %(count)s.")
    : gettext("Last time, %(time)s: %(label)s.");
  return html`<p class=${GOOD_OUTCOMES.includes(outcome) ? "muted small" : "field-error"}>${interpolate(text, { time, label, count })}</p>`;
}
