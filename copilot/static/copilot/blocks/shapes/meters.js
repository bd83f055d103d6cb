import { gettext, interpolate } from "copilot/lib/i18n.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, valuesOf } from "../format.js";
import { Omitted, percent, scaleOf } from "../layout.js";
import { opened } from "../table.js";
import { Kpis } from "./kpis.js";

/** @typedef {import("../types.js").BlockProps} BlockProps @typedef {import("../types.js").Block} Block */

const MAX_ITEMS = 100;
const HALF_CIRCLE = "M 12 100 A 88 88 0 0 1 188 100";

/** @param {number} share */
const clamp = (share) => Math.min(Math.max(share || 0, 0), 1);

/** What stands for "all" where the values are percentages. @param {import("../format.js").Column} column */
const wholeOf = ({ style }) => (style.format === "percent" ? 1 : style.unit === "%" ? 100 : null);

/** @param {Block} block */
function partsOf(block) {
  const value = columnOf(block, valuesOf(block)[0]);
  const max = block.map.max ? columnOf(block, block.map.max) : null;
  const peak = Math.max(0, ...block.rows.map((row) => value.number(row) ?? 0));
  /** Its share of its target, if it has both. @param {any[]} row */
  function attained(row) {
    const [done, goal] = [value.number(row), max?.number(row) ?? 0];
    const isForeign = max?.currencyColumn && value.unitOf(row) !== max.unitOf(row);
    return done !== null && goal > 0 && !isForeign ? done / goal : null;
  }
  return {
    label: columnOf(block, block.map.label),
    value,
    max,
    peak,
    attained,
    rows: block.rows.slice(0, MAX_ITEMS),
  };
}

/** @param {BlockProps} props */
export function Gauge({ block, onOpen }) {
  const { value, max, attained } = partsOf(block);
  const [row] = block.rows;
  const amount = value.number(row);
  const whole = wholeOf(value) ?? 100;
  // No value, or one past the usual scale with no target, has nothing to be measured against.
  if (amount === null || !(max || wholeOf(value) || (amount <= whole && !value.isDuration)))
    return html`<${Kpis} block=${block} onOpen=${onOpen} />`;
  const share = clamp(max ? (attained(row) ?? 0) : amount / whole);
  const named = {
    share: percent(attained(row)),
    target: max ? max.text(row) : value.write(whole, row),
  };
  const caption =
    attained(row) === null ? gettext("of %(target)s") : gettext("%(share)s of %(target)s");
  const text = value.text(row);
  return html`<div class="block-gauge">
      <svg viewBox="0 0 200 110" aria-hidden="true">
        <path d=${HALF_CIRCLE} />
        ${share > 0 && html`<path d=${HALF_CIRCLE} class="reached" pathLength="1" stroke-dasharray="${share} 2" />`}
      </svg>
      <p>
        <b style=${{ "--length": text.length }}>${opened(value, row, onOpen)}</b>
        <span class="muted small">${interpolate(caption, named)}</span>
      </p>
    </div>
    <${Omitted} shown=${1} all=${block.rows.length} />`;
}

/** @param {BlockProps} props */
export function Progress({ block, onOpen }) {
  const { label, value, max, peak, attained, rows } = partsOf(block);
  /** @param {any[]} row */
  function meter(row) {
    const reached = attained(row);
    const share = max ? reached : Number(value.number(row)) / (wholeOf(value) ?? peak);
    const note =
      max &&
      [`/ ${max.text(row)}`, reached !== null && percent(reached)].filter(Boolean).join(" · ");
    return html`<${Meter} name=${label.text(row)} text=${opened(value, row, onOpen)} note=${note} share=${share}
      isMet=${Number(reached) >= 1} />`;
  }
  return html`<ul class="block-meters">${rows.map(meter)}</ul>
    <${Omitted} shown=${rows.length} all=${block.rows.length} />`;
}

/** @param {BlockProps} props */
export function Funnel({ block, onOpen }) {
  const { label, value, peak, rows } = partsOf(block);
  const first = value.number(rows[0]) ?? 0;
  /** @param {any[]} row */
  function stage(row) {
    const amount = value.number(row);
    const isAlike = scaleOf(value, row) === scaleOf(value, rows[0]);
    const note = first > 0 && amount !== null && isAlike && percent(amount / first);
    return html`<${Meter} name=${label.text(row)} text=${opened(value, row, onOpen)} note=${note} share=${Number(amount) / peak} />`;
  }
  return html`<ol class="block-meters funnel">${rows.map(stage)}</ol>
    <${Omitted} shown=${rows.length} all=${block.rows.length} />`;
}

/** @param {{name: string, text: any, note?: string, share: number, isMet?: boolean}} props */
function Meter({ name, text, note, share, isMet }) {
  return html`<li>
    <p>
      <span class="truncate" title=${name}>${name}</span>
      <span class="amount"><b>${text}</b> ${note && html`<span class="muted small">${note}</span>`}</span>
    </p>
    <div class="block-track"><div class=${isMet ? "met" : null} style=${{ width: `${clamp(share) * 100}%` }} /></div>
  </li>`;
}
