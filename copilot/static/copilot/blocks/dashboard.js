// Several blocks in a grid. Changing a filter runs them again, with no model.

import { config } from "copilot/lib/config.js";
import { useFeature } from "copilot/lib/features.js";
import { useLoad } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Failure } from "copilot/ui/status.js";
import { html, useState } from "copilot/vendor/preact.js";
import { FilterBar, filterActions, reaching, Unfiltered } from "./filter-bar.js";
import { Block } from "./index.js";
import { runRequest, specOf } from "./requests.js";

/** @typedef {import("./types.js").Block} DataBlock */

const FULL_WIDTH = ["kpis", "table", "heatmap"];

const Save = lazy(async () => (await import(config.blockActions)).SaveDashboard);

/** @param {{block: {title: string, blocks: DataBlock[], filters: import("./types.js").Filter[]}, api: import("copilot/lib/api.js").Api}} props */
export function Dashboard({ block: { title, blocks, filters }, api }) {
  const canKeep = useFeature("own_dashboards");
  const [values, setValues] = useState(/** @type {Record<string, any>} */ ({}));
  const { data, error, reload } = useLoad(async () => {
    if (!Object.keys(values).length) return { values, results: null };
    const body = { blocks: blocks.map(specOf), ...runRequest(filters, values) };
    return { values, results: (await api.post("embed/v1/blocks/run-all", body)).results };
  }, [values]);

  /** @type {import("./filter-bar.js").FindChoices} */
  const findChoices = (filter, search) =>
    api.post("embed/v1/blocks/choices", { filter: runRequest([filter]).filters[0], search });

  /** @param {DataBlock} first @param {number} at */
  function cell(first, at) {
    const { block, message } = data?.results?.[at] ?? { block: first };
    return html`<div key=${first.id} class=${FULL_WIDTH.includes(first.type) ? "wide" : null}>
      ${
        block
          ? html`<${Block} block=${block} api=${api} filters=${reaching(block, filters)} values=${data?.values}
              onPick=${filterActions(block, filters, (change) => setValues({ ...values, ...change }))}>
              <${Unfiltered} block=${block} filters=${filters} values=${data?.values ?? {}} />
            <//>`
          : html`<figure class="block card">
              <figcaption><h3>${first.title}</h3></figcaption>
              <div class="block-padded"><${Failure} error=${{ message }} onRetry=${reload} /></div>
            </figure>`
      }
    </div>`;
  }

  // After a failure the old figures would stand under filters that they do not obey.
  return html`<section class="block-dashboard" aria-label=${title || gettext("Dashboard")}>
    ${title && html`<h3 dir="auto">${title}</h3>`}
    <${FilterBar} filters=${filters} values=${values} onChange=${setValues} findChoices=${findChoices} />
    <${Failure} error=${error} onRetry=${reload} />
    ${!error && html`<div class="block-grid" aria-busy=${Boolean(data && data.values !== values)}>${blocks.map(cell)}</div>`}
    ${canKeep && config.blockActions && html`<${Save} title=${title} blocks=${blocks} filters=${filters} />`}
  </section>`;
}
