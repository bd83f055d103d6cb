// What leads a card of many rows: how many there are, and what happens to each field.

import { count } from "copilot/blocks/format.js";
import { gettext, interpolate, ngettext } from "copilot/lib/i18n.js";
import { html } from "copilot/vendor/preact.js";
import { showIn } from "./fields.js";

/** @import { Amounts, FieldSummary, Summary } from "./types.js" */

/** Even whole amounts are grouped. @type {any} */
const AMOUNT = { type: "decimal" };

/** @param {string} message @param {number} number */
export const counted = (message, number) => interpolate(message, { count: count(number) });

/** @param {number} number */
const rows = (number) => counted(ngettext("%(count)s row", "%(count)s rows", number), number);

/** @param {{summary: Summary, unchanged?: number, isBehind: boolean}} props */
export function Overview({ summary, unchanged, isBehind }) {
  const { total, withEffects } = summary;
  const part = ngettext("%(count)s of %(total)s row", "%(count)s of %(total)s rows", total);
  const named = { count: count(summary.count), total: count(total) };
  const notes = [
    unchanged &&
      counted(
        ngettext(
          "%(count)s more row would not change, and is left out.",
          "%(count)s more rows would not change, and are left out.",
          unchanged,
        ),
        unchanged,
      ),
    withEffects &&
      counted(
        ngettext(
          "%(count)s row affects other records, as the table shows.",
          "%(count)s rows affect other records, as the table shows.",
          withEffects,
        ),
        withEffects,
      ),
  ];
  const alsoDeletes = summary.alsoDeletes.map((each) =>
    interpolate(gettext("Also deletes %(records)s."), {
      records: `${each.label} (${count(each.count)})`,
    }),
  );
  return html`<div class="overview" aria-busy=${isBehind}>
    <div>
      <p aria-live="polite"><strong>${summary.count === total ? rows(total) : interpolate(part, named)}</strong></p>
      ${alsoDeletes.map((text) => html`<p class="loss">${text}</p>`)}
      ${notes.filter(Boolean).map((text) => html`<p class="muted small">${text}</p>`)}
    </div>
    ${summary.fields.map((field) => html`<${FieldOverview} field=${field} />`)}
  </div>`;
}

/** @param {{field: FieldSummary}} props */
function FieldOverview({ field }) {
  const { emptied, largest } = field;
  const warning = ngettext("Emptied in %(count)s row", "Emptied in %(count)s rows", emptied);
  return html`<div>
    <h4>${field.label} <span class="muted small">${rows(field.changed)}</span></h4>
    ${emptied > 0 && html`<p class="loss">${counted(warning, emptied)}</p>`}
    ${field.totals.map((total) => html`<${Figure} name=${gettext("Total")} amounts=${total} />`)}
    ${
      largest.length > 0 &&
      html`<div class="muted small largest">
        <p>${gettext("Largest changes")}</p>
        ${largest.map((each) => html`<${Figure} name=${each.name} amounts=${each} />`)}
      </div>`
    }
  </div>`;
}

/** @param {{name: string, amounts: Amounts}} props */
function Figure({ name, amounts: { before, after, currency } }) {
  const sides = [before, after].filter((side) => side !== undefined);
  return html`<dl class="figure">
    <dt dir="auto">${name}</dt>
    <dd>${sides.map((side) => showIn(currency, AMOUNT, side)).join(" → ")}</dd>
  </dl>`;
}
