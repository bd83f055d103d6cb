// A dashboard as it is viewed: its filters, and its widgets in a grid or in one column.

import { FilterBar, filterActions, reaching, Unfiltered } from "copilot/blocks/filter-bar.js";
import { Block } from "copilot/blocks/index.js";
import { api } from "copilot/lib/api.js";
import { gettext } from "copilot/lib/i18n.js";
import { Failure, Loading } from "copilot/ui/status.js";
import { html } from "copilot/vendor/preact.js";
import { inReadingOrder, settled } from "./layout.js";
import { WIDGETS } from "./paths.js";
import { AllowRepeats, allowingRepeats, REPEATED_ROWS } from "./repeats.js";

/** @typedef {import("./results.js").Results} Results @typedef {import("./types.js").Dashboard} Dashboard */
/** @typedef {import("./types.js").Summary} Summary */

/** @param {{run: Results}} props */
export function Filters({ run }) {
  return html`<${FilterBar} filters=${run.filters} values=${run.values} onChange=${run.setValues} findChoices=${run.findChoices} />
    <${Failure} error=${run.error} onRetry=${run.refresh} />`;
}

/** @param {{dashboard: Dashboard, run: Results, isNarrow: boolean, Content?: any}} props */
export function Grid({ dashboard, isNarrow, Content = Widget, ...rest }) {
  const cells = inReadingOrder(settled(dashboard.layout)).map(({ widgetId, x, y, w, h }) => {
    const style = isNarrow ? null : { gridArea: `${y + 1} / ${x + 1} / span ${h} / span ${w}` };
    const widget = dashboard.widgets.find(({ id }) => id === widgetId);
    return html`<div key=${widgetId} style=${style}>
      <${Content} widget=${widget} dashboard=${dashboard} fill=${!isNarrow} ...${rest} />
    </div>`;
  });
  return html`<div class=${isNarrow ? "board-column" : "board-grid"}>${cells}</div>`;
}

/**
 * Only its owner is given `onPickFields`.
 * @param {{widget: Summary, dashboard?: Dashboard, run: Results, fill: boolean, onPickFields?: (widget: Summary) => void}} props
 */
export function Widget({ widget, dashboard, run, fill, onPickFields }) {
  const result = run.results[widget.id];
  const path = `${WIDGETS}/${widget.id}`;
  const isPending = !result || result.isStale;
  // After a failure the old figures would stand under filters that they do not obey.
  const isLost = isPending && run.error;
  if (result?.block && !isLost) {
    const { block, values } = result;
    const filters = run.filters.map(({ widgetFields, ...filter }) => ({
      ...filter,
      field: widgetFields?.[widget.id] ?? filter.field,
    }));
    const onPick = filterActions(block, filters, (change) =>
      run.setValues({ ...run.values, ...change }),
    );
    return html`<div class="board-widget" aria-busy=${Boolean(isPending)}>
      <${Block} api=${api} fill=${fill} block=${block} filters=${reaching(block, filters)} values=${values} onPick=${onPick}
        widget=${{ id: widget.id, dashboard }} dialogs=${result.mayRepeat && [allowingRepeats(path, run.refresh)]}>
        <${Unfiltered} block=${block} filters=${filters} values=${values}>
          ${onPickFields && html`<button type="button" class="no-print" onClick=${() => onPickFields(widget)}>${gettext("Choose a field…")}</button>`}
        <//>
      <//>
    </div>`;
  }
  const message = isLost ? gettext("This could not be loaded.") : !isPending && result.message;
  const remedy =
    !isPending &&
    result.error === REPEATED_ROWS &&
    (run.canEdit
      ? html`<${AllowRepeats} path=${path} onDone=${run.refresh} />`
      : html`<p class="muted small">${gettext("Its owner can mend the query, or allow repeated rows in the widget's menu.")}</p>`);
  return html`<div class="board-widget">
    <figure class="block card ${fill ? "fill" : ""}">
      <figcaption><h3 dir="auto">${widget.title}</h3></figcaption>
      <div class="block-body" tabindex=${message ? 0 : null}>
        ${message ? html`<div class="block-padded"><${Failure} error=${{ message }} />${remedy}</div>` : html`<${Loading} />`}
      </div>
    </figure>
  </div>`;
}
