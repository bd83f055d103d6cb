// My Dashboards, and the home dashboard alone.

import { api } from "copilot/lib/api.js";
import { useFeature } from "copilot/lib/features.js";
import { useLoad } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Button, Icon } from "copilot/ui/button.js";
import { Empty, Failure, Loading } from "copilot/ui/status.js";
import { House, LayoutDashboard, Plus, Share2 } from "copilot/vendor/dashboard-icons.js";
import { Clock } from "copilot/vendor/icons.js";
import { html, useEffect, useRef, useState } from "copilot/vendor/preact.js";
import { askedId, settleOn } from "./address.js";
import { Board } from "./board.js";
import { TitleDialog } from "./naming.js";
import { changes, DASHBOARDS, SUBSCRIPTIONS } from "./paths.js";
import { useShelf } from "./shelf.js";

/** @typedef {import("./types.js").Dashboard} Dashboard */

const Subscriptions = lazy(async () => (await import("./subscriptions.js")).Subscriptions);

const narrow = matchMedia("screen and (max-width: 700px)");

export function Page() {
  const shelf = useShelf();
  const isNarrow = useFollowing(narrow, "change", () => narrow.matches);
  const asked = useFollowing(window, "hashchange", askedId);
  const [isCreating, setCreating] = useState(false);
  const canKeep = useFeature("own_dashboards");
  const all = shelf.dashboards ?? [];
  const current = asked
    ? all.find(({ id }) => String(id) === asked)
    : (all.find(({ isHome }) => isHome) ?? all[0]);
  const isOnSubscriptions = asked === "subscriptions";
  const subscriptions = useLoad(() => api.get(SUBSCRIPTIONS), [isOnSubscriptions]);
  useEffect(() => changes.addEventListener("message", subscriptions.reload), []);
  /** @type {import("./types.js").Subscription[]} */
  const listed = subscriptions.data?.subscriptions ?? [];
  const invitations = listed.filter(({ state }) => state === "invited").length;
  const hasSubscriptions = useFeature("subscribe") || listed.length > 0;
  // Or a change of home, or of a title, would open another.
  useEffect(() => {
    if (current && !asked) settleOn(current);
  }, [current, asked]);

  /** @param {Dashboard} [dashboard] */
  async function open(dashboard) {
    await shelf.reload();
    location.hash = String(dashboard?.id ?? "");
  }

  const create = (/** @type {string} */ title) => api.post(DASHBOARDS, { title }).then(open);
  const nothing = all.length
    ? gettext("This dashboard has been deleted, or is not shared with you.")
    : !canKeep
      ? gettext("No dashboard has been shared with you yet.")
      : gettext(
          "You have no dashboards yet. Make one here, or choose “Add to a dashboard” in the menu of any chart in the chat.",
        );

  return html`<div class="board-page">
    <nav class="board-tabs no-print" aria-label=${gettext("My Dashboards")}>
      <div>${all.map((one) => html`<${Tab} key=${one.id} dashboard=${one} isCurrent=${one === current} />`)}</div>
      ${
        hasSubscriptions &&
        html`<a class="board-aside" href="#subscriptions" aria-current=${isOnSubscriptions ? "page" : null}>
          <${Icon} icon=${Clock} /><span>${gettext("Subscriptions")}</span>${invitations > 0 && html`<b class="badge">${invitations}</b>`}
        </a>`
      }
      ${canKeep && shelf.dashboards && html`<${Button} kind="quiet" icon=${Plus} onClick=${() => setCreating(true)}><span>${gettext("New dashboard")}</span><//>`}
    </nav>
    <main class="board">
      <${Failure} error=${shelf.error} onRetry=${shelf.reload} />
      ${current && html`<${Board} key=${current.id} dashboard=${current} shelf=${shelf} isNarrow=${isNarrow} open=${open} />`}
      ${isOnSubscriptions && html`<${Subscriptions} found=${subscriptions} dashboards=${all} />`}
      ${!current && !isOnSubscriptions && shelf.dashboards && html`<${Empty} icon=${LayoutDashboard}><p>${nothing}</p><//>`}
      ${!shelf.dashboards && !shelf.error && html`<${Loading} />`}
    </main>
    ${isCreating && html`<${TitleDialog} title=${gettext("New dashboard")} action=${gettext("Create")} onSubmit=${create} onClose=${() => setCreating(false)} />`}
  </div>`;
}

export function HomePage() {
  const shelf = useShelf();
  const isNarrow = useFollowing(narrow, "change", () => narrow.matches);
  const home = shelf.dashboards?.find(({ isHome }) => isHome);
  return html`<main class="board board-home">
    <${Failure} error=${shelf.error} onRetry=${shelf.reload} />
    ${home && html`<${Board} key=${home.id} dashboard=${home} shelf=${shelf} isNarrow=${isNarrow} />`}
  </main>`;
}

/** @param {{dashboard: Dashboard, isCurrent: boolean}} props */
function Tab({ dashboard: { id, title, isHome, canEdit }, isCurrent }) {
  const icon = isHome ? House : !canEdit && Share2;
  const link = useRef(/** @type {any} */ (null));
  // Sideways only: `scrollIntoView` would scroll the host's page too.
  useEffect(() => {
    const tabs = link.current.parentElement;
    if (isCurrent) tabs.scrollLeft = link.current.offsetLeft - tabs.offsetLeft - 40;
  }, [isCurrent]);
  return html`<a ref=${link} href="#${id}" aria-current=${isCurrent ? "page" : null} title=${title}>
    ${icon && html`<${Icon} icon=${icon} />`}<span class="truncate" dir="auto">${title}</span>
  </a>`;
}

/** @template T @param {EventTarget} target @param {string} event @param {() => T} read */
function useFollowing(target, event, read) {
  const [value, setValue] = useState(read);
  useEffect(() => target.addEventListener(event, () => setValue(read)), []);
  return value;
}
