// A card of many rows: its summary, and a paged table in which rows can be unticked.

import { count } from "copilot/blocks/format.js";
import { api } from "copilot/lib/api.js";
import { download } from "copilot/lib/download.js";
import { useAction, useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate, ngettext } from "copilot/lib/i18n.js";
import { Button, IconButton } from "copilot/ui/button.js";
import { Alert, Failure, Loading } from "copilot/ui/status.js";
import { ChevronLeft, ChevronRight, Download } from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";
import { sidesOf } from "./fields.js";
import { counted, Overview } from "./summary.js";

/** @import { Card, Item, Summary } from "./types.js" */
/** @typedef {{card: Card & {summary: Summary}, skip: number[], isOpen: boolean, onSkip: (skip: number[]) => void}} Props */

const PAGE_ROWS = 10;

/** @param {Props} props */
export function Rows({ card, skip, isOpen, onSkip }) {
  const [isUnfolded, setUnfolded] = useState(false);
  const { data, error, reload } = useLoad(async () => {
    const asked = skip.length && (await api.post(`embed/v1/cards/${card.id}/summary`, { skip }));
    return { skip, summary: asked ? asked.summary : card.summary };
  }, [skip]);
  const isTouched = skip.length > 0;
  const summary = (isTouched && data?.summary) || card.summary;
  const invalid = isOpen ? stillTicked(card.summary.invalid, skip) : [];
  const problem = ngettext(
    "%(count)s row is not valid. Untick it to approve the rest.",
    "%(count)s rows are not valid. Untick them to approve the rest.",
    invalid.length,
  );
  const unticked = isOpen ? skip : card.summary.skipped;
  const table = html`<${Table} card=${card} skip=${unticked} isOpen=${isOpen} onSkip=${onSkip} />`;
  return html`
    ${
      error
        ? html`<${Failure} error=${error} onRetry=${reload} />`
        : html`<${Overview} summary=${summary} unchanged=${card.unchanged} isBehind=${isTouched && data?.skip !== skip} />`
    }
    ${
      isOpen
        ? table
        : html`<details onToggle=${() => setUnfolded(true)}>
            <summary>${gettext("Show the rows")}</summary>
            ${isUnfolded && table}
          </details>`
    }
    ${
      invalid.length > 0 &&
      html`<${Alert} tone="warning">
        <p>${counted(problem, invalid.length)}</p>
        <${Button} onClick=${() => onSkip([...skip, ...invalid])}>${gettext("Untick invalid rows")}<//>
      <//>`
    }`;
}

/** Whether the server would take an approval with these rows unticked. @param {Summary} summary @param {number[]} skip */
export const canApprove = ({ invalid, count }, skip) =>
  !stillTicked(invalid, skip).length && count > skip.length - invalid.length;

/** @param {number[]} rows @param {number[]} skip */
function stillTicked(rows, skip) {
  const unticked = new Set(skip);
  return rows.filter((row) => !unticked.has(row));
}

/** @param {Props} props */
function Table({ card, skip, isOpen, onSkip }) {
  const path = `embed/v1/cards/${card.id}/rows`;
  const [offset, setOffset] = useState(0);
  const page = useLoad(() => api.get(path, { offset, limit: PAGE_ROWS }), [offset]);
  const saving = useAction();
  if (page.error) return html`<${Failure} error=${page.error} onRetry=${page.reload} />`;
  if (!page.data) return html`<${Loading} />`;

  const { total, rows } = page.data;
  const last = Math.min(offset + PAGE_ROWS, total);
  const range = { first: count(offset + 1), last: count(last), all: count(total) };
  // Where the rows all change one field, its name heads the column and each row takes one line.
  const labels = new Set(rows.flatMap(shownFields).map((/** @type {any} */ field) => field.label));
  const [only] = labels.size === 1 ? labels : [];
  const toggle = (/** @type {number} */ row) =>
    onSkip(skip.includes(row) ? skip.filter((each) => each !== row) : [...skip, row]);
  return html`<div>
    <table class="changes">
      <thead><tr><th>${gettext("Record")}</th><th>${only ?? gettext("Before and after")}</th></tr></thead>
      <tbody>
        ${rows.map(
          (/** @type {Item} */ item) =>
            html`<${Row} key=${item.row} item=${item} isMixed=${card.tool === "batch"} isOpen=${isOpen} hasLabels=${!only}
              isTicked=${!item.isLeftAlone && !skip.includes(item.row)} onToggle=${() => toggle(item.row)} />`,
        )}
      </tbody>
    </table>
    <div class="pages">
      <${Button} kind="quiet" icon=${Download} disabled=${saving.busy}
        onClick=${() => saving.run(async () => download(await api.fetch(`${path}.csv`)))}>${gettext("Download")}<//>
      ${
        total > PAGE_ROWS &&
        html`<span class="muted small" aria-live="polite">${interpolate(gettext("%(first)s–%(last)s of %(all)s"), range)}</span>
          <${IconButton} icon=${ChevronLeft} label=${gettext("Previous page")} disabled=${!offset} onClick=${() => setOffset(offset - PAGE_ROWS)} />
          <${IconButton} icon=${ChevronRight} label=${gettext("Next page")} disabled=${last === total} onClick=${() => setOffset(last)} />`
      }
    </div>
    <${Failure} error=${saving.error} />
  </div>`;
}

/** @param {Item} item */
const shownFields = (item) => item.fields.filter(({ k }) => k !== "id" || item.action === "create");

/** @param {{item: Item, isMixed: boolean, hasLabels: boolean, isTicked: boolean, isOpen: boolean, onToggle: () => void}} props */
function Row({ item, isMixed, hasLabels, isTicked, isOpen, onToggle }) {
  return html`<tr class=${isTicked ? null : "unticked"}>
    <th scope="row">
      <label class="check">
        <input type="checkbox" checked=${isTicked} disabled=${!isOpen || item.isLeftAlone} onChange=${onToggle} />
        <span dir="auto">${(!isMixed && item.name) || item.title}</span>
      </label>
    </th>
    <td>
      ${shownFields(item).map((field) => {
        const { before, after } = sidesOf(item.fields, field);
        return html`<p>
          ${hasLabels && html`<span class="muted small">${field.label}: </span>`}
          ${before ? html`<del>${before}</del> → <ins>${after}</ins>` : after}
        </p>`;
      })}
      ${item.effects.map((effect) => html`<p class="muted small">${effect}</p>`)}
      ${item.problem && html`<p class=${item.isLeftAlone ? "muted small" : "field-error"}>${item.problem}</p>`}
    </td>
  </tr>`;
}
