// The chat's sheet of favourites and dashboards. Each opens in place, with no model.

import { Block } from "copilot/blocks/index.js";
import { ApiError, api } from "copilot/lib/api.js";
import { config } from "copilot/lib/config.js";
import { useFeature } from "copilot/lib/features.js";
import { useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { Icon, IconButton } from "copilot/ui/button.js";
import { Failure, Loading } from "copilot/ui/status.js";
import { ChevronDown, ChevronRight, ExternalLink, Trash2 } from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";
import { Filters, Grid } from "./grid.js";
import { DeleteDialog } from "./naming.js";
import { DASHBOARDS, FAVORITES } from "./paths.js";
import { AllowRepeats, REPEATED_ROWS } from "./repeats.js";
import { useResults } from "./results.js";

/** @typedef {import("./types.js").Dashboard} Dashboard @typedef {{id: number, title: string, note: string}} Favorite */

export function Sheet() {
  const { data, error, reload } = useLoad(() =>
    Promise.all([api.get(FAVORITES), api.get(DASHBOARDS)]),
  );
  const canKeep = useFeature("own_dashboards");
  const [doomed, setDoomed] = useState(/** @type {Favorite | null} */ (null));
  if (error) return html`<${Failure} error=${error} onRetry=${reload} />`;
  if (!data) return html`<${Loading} />`;
  const [{ favorites }, { dashboards }] = data;

  /** @param {Favorite} favorite */
  function favoriteRow(favorite) {
    const label = interpolate(gettext("Delete %(title)s"), { title: favorite.title });
    const action = html`<${IconButton} icon=${Trash2} label=${label} onClick=${() => setDoomed(favorite)} />`;
    return html`<${Row} key=${favorite.id} title=${favorite.title} action=${action}><${FavoriteRun} favorite=${favorite} /><//>`;
  }

  const dashboardRow = (/** @type {Dashboard} */ dashboard) =>
    html`<${Row} key=${dashboard.id} title=${dashboard.title}><${DashboardRun} dashboard=${dashboard} /><//>`;
  const remove = () => api.delete(`${FAVORITES}/${doomed?.id}`).then(reload);

  return html`<section class="divided" hidden=${!canKeep && !favorites.length}>
      <h2>${gettext("Favourites")}</h2>
      ${
        favorites.length
          ? html`<ul class="board-rows">${favorites.map(favoriteRow)}</ul>`
          : html`<p class="muted">${gettext("Choose “Save as favourite” in the menu of a chart or table, and run it again from here.")}</p>`
      }
    </section>
    <section class="divided links">
      <h2>${gettext("Dashboards")}</h2>
      ${dashboards.length > 0 && html`<ul class="board-rows">${dashboards.map(dashboardRow)}</ul>`}
      <p><a href=${config.dashboardsUrl} target="_blank">${gettext("Open My Dashboards")}<${Icon} icon=${ExternalLink} /></a></p>
    </section>
    ${doomed && html`<${DeleteDialog} title=${gettext("Delete this favourite?")} name=${doomed.title} onSubmit=${remove} onClose=${() => setDoomed(null)} />`}`;
}

/** Its children run each time that it opens. @param {{title: string, action?: any, children?: any}} props */
function Row({ title, action, children }) {
  const [isOpen, setOpen] = useState(false);
  return html`<li>
    <button type="button" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>
      <${Icon} icon=${isOpen ? ChevronDown : ChevronRight} /><span class="truncate" dir="auto">${title}</span>
    </button>
    ${action}
    ${isOpen && html`<div class="board">${children}</div>`}
  </li>`;
}

/** @param {{favorite: Favorite}} props */
function FavoriteRun({ favorite }) {
  const { data, error, reload } = useLoad(async () => {
    for await (const event of api.events(`${FAVORITES}/${favorite.id}/run`, { body: {} })) {
      if (event.type === "error") throw new ApiError(event.data.code, event.data.message);
      if (event.type === "block") return event.data;
    }
  });
  return html`${favorite.note && html`<p class="muted" dir="auto">${favorite.note}</p>`}
    ${error ? html`<${Failure} error=${error} onRetry=${reload} />` : html`<${data ? Block : Loading} block=${data} api=${api} />`}
    ${error instanceof ApiError && error.code === REPEATED_ROWS && html`<${AllowRepeats} path="${FAVORITES}/${favorite.id}" onDone=${reload} />`}`;
}

/** @param {{dashboard: Dashboard}} props */
function DashboardRun({ dashboard }) {
  const run = useResults(dashboard, useState({}));
  if (!dashboard.layout.length)
    return html`<p class="muted">${gettext("This dashboard has no widgets yet.")}</p>`;
  return html`<${Filters} run=${run} /><${Grid} dashboard=${dashboard} run=${run} isNarrow />`;
}
