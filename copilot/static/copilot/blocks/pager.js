// The pages of a long table. On paper all of its rows follow at the end, over as many sheets as they need.

import { gettext, interpolate } from "copilot/lib/i18n.js";
import { IconButton } from "copilot/ui/button.js";
import { ChevronLeft, ChevronRight } from "copilot/vendor/icons.js";
import { html, render } from "copilot/vendor/preact.js";
import { count } from "./format.js";
import { CutShort } from "./table.js";

/** @type {WeakMap<Element, () => any>} */
const additions = new WeakMap();
const appendix = Object.assign(document.createElement("div"), { className: "block-appendix" });

// Drawn at once and not through state, which would come after the paper is laid out.
addEventListener("beforeprint", () => {
  const parts = [...document.querySelectorAll(".block-pager")].map((one) => additions.get(one)?.());
  render(parts.filter(Boolean), document.body.appendChild(appendix));
});
addEventListener("afterprint", () => render(null, appendix));

/**
 * @param {{block: import("./types.js").Block, columns: import("./format.js").Column[], page: number, size: number,
 *   onPage: (page: number) => void, drawAll: () => any}} props
 */
export function Pager({ block, columns, page, size, onPage, drawAll }) {
  const all = block.rows.length;
  const last = Math.min((page + 1) * size, all);
  const range = { first: count(page * size + 1), last: count(last), all: count(all) };
  const whole = () => html`<section class="block-table">
    <h3 dir="auto">${block.title}</h3>
    <${CutShort} block=${block} />
    <table>
      <thead><tr>${columns.map((one) => html`<th class=${one.isAmount ? "amount" : null}>${one.heading}</th>`)}</tr></thead>
      ${drawAll()}
    </table>
  </section>`;
  return html`<div class="block-pager" ref=${(/** @type {Element | null} */ pager) => pager && additions.set(pager, whole)}>
    <span aria-live="polite">${interpolate(gettext("%(first)s–%(last)s of %(all)s"), range)}</span>
    <${IconButton} icon=${ChevronLeft} label=${gettext("Previous page")} disabled=${!page} onClick=${() => onPage(page - 1)} />
    <${IconButton} icon=${ChevronRight} label=${gettext("Next page")} disabled=${last === all} onClick=${() => onPage(page + 1)} />
  </div>`;
}
