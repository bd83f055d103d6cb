import { gettext, interpolate } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Icon } from "copilot/ui/button.js";
import { ArrowDown, ArrowUp } from "copilot/vendor/icons.js";
import { html, useMemo, useState } from "copilot/vendor/preact.js";
import { columnOf, count, locale } from "./format.js";

/** @typedef {import("./format.js").Column} Column @typedef {import("./types.js").Row} Row */

const Pager = lazy(async () => (await import("./pager.js")).Pager);

const PAGE_ROWS = 10;
const collator = new Intl.Collator(locale, { numeric: true });

/** @param {import("./types.js").BlockProps} props */
export function Table({ block, onOpen }) {
  const [order, setOrder] = useState({ name: "", sign: 1 });
  const [wanted, setPage] = useState(0);
  const columns = useMemo(() => block.columns?.map((name) => columnOf(block, name)), [block]);
  if (!columns) return null;
  // An id is a small thing to click, so the row's name leads to the same page.
  const ownKey = columns.find(({ isOwnKey }) => isOwnKey);
  const title = columns.find(({ at, isKey }) => block.types[at] === "text" && !isKey);
  const by = columns.find(({ name }) => name === order.name);
  const rows = by ? block.rows.toSorted(comparing(by, order.sign)) : block.rows;
  const last = Math.ceil(rows.length / PAGE_ROWS) - 1;
  const page = Math.min(wanted, last);
  const shown = rows.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);

  /** @param {Column} column */
  function heading(column) {
    const sign = column === by ? order.sign : 0;
    function sort() {
      setOrder({ name: column.name, sign: -sign || (column.isAmount ? -1 : 1) });
      setPage(0);
    }
    return html`<th scope="col" class=${column.isAmount ? "amount" : null}
      aria-sort=${["descending", null, "ascending"][sign + 1]}>
      <button type="button" onClick=${sort}>
        ${column.heading}${sign !== 0 && html`<${Icon} icon=${sign > 0 ? ArrowUp : ArrowDown} />`}
      </button>
    </th>`;
  }

  /** @param {Row} row */
  const line = (row) => html`<tr>${columns.map((column) => cell(column, row))}</tr>`;

  /** @param {Column} column @param {Row} row */
  function cell(column, row) {
    const kind = column.isAmount ? "amount" : column.text(row).length > 32 ? "long" : null;
    const key = column === title ? ownKey : column;
    return html`<td class=${kind}>${column.isAmount ? opened(column, row, onOpen) : linked(column, row, key)}</td>`;
  }

  // The server computed these over all of the rows. The page adds nothing up.
  /** @param {Column} column @param {number} at */
  function overall(column, at) {
    const total = block.totals?.[column.name];
    const isKnown = total != null && new Set(rows.map(column.unitOf)).size === 1;
    if (!at) return html`<th scope="row">${gettext("Overall")}</th>`;
    return html`<td class="amount">${isKnown && column.write(total, rows[0])}</td>`;
  }
  const foot =
    block.totals && columns[0].isGroup && html`<tfoot><tr>${columns.map(overall)}</tr></tfoot>`;

  const body = (/** @type {Row[]} */ some) => html`<tbody>${some.map(line)}</tbody>${foot}`;

  return html`<div class="block-table" tabindex="0" role="group" aria-label=${block.title || gettext("Table")}>
      <table><thead><tr>${columns.map(heading)}</tr></thead>${body(shown)}</table>
    </div>
    ${last > 0 && html`<${Pager} block=${block} columns=${columns} page=${page} size=${PAGE_ROWS} onPage=${setPage} drawAll=${() => body(rows)} />`}`;
}

/** @param {{block: import("./types.js").Block}} props */
export function CutShort({ block: { rows, total, truncated } }) {
  if (!truncated) return null;
  const note = total
    ? gettext("Showing %(shown)s of %(total)s rows.")
    : gettext("Cut short at %(shown)s rows. There are more.");
  const shown = { shown: count(rows.length), total: count(total) };
  return html`<p class="block-note warning">${interpolate(note, shown)}</p>`;
}

/** A cell's text, as a link to the record that `key` names.
 * @param {Column} column @param {Row} row @param {Column} [key] */
export function linked(column, row, key = column) {
  const url = key.links?.[key.identity(row)];
  const text = column.text(row);
  return typeof url === "string" ? html`<a href=${url} target="_top">${text}</a>` : text;
}

/** A figure, as a button that opens what is behind it.
 * @param {Column} column @param {Row} row @param {import("./types.js").Opener} [onOpen] */
export function opened(column, row, onOpen) {
  const isFigure = column.isAmount && !column.isGroup && row[column.at] != null;
  if (!onOpen || !isFigure) return column.text(row);
  return html`<button type="button" class="block-open" aria-haspopup="dialog" onClick=${() => onOpen(row, column)}>${column.text(row)}</button>`;
}

/** Empty cells come last either way. @param {Column} column @param {number} sign */
function comparing(column, sign) {
  const key = (/** @type {Row} */ row) => (column.isPeriod ? row[column.at] : column.text(row));
  return (/** @type {Row} */ one, /** @type {Row} */ other) => {
    const [a, b] = [one[column.at], other[column.at]];
    if (a == null || b == null) return +(a == null) - +(b == null);
    // Integers too long to subtract exactly are told apart by their digits.
    const gap = column.isNumber && Number(column.number(one)) - Number(column.number(other));
    return sign * (gap || collator.compare(key(one), key(other)));
  };
}
