import { gettext, interpolate } from "copilot/lib/i18n.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, valuesOf } from "../format.js";
import { Kpis } from "../kpis.js";
import { Omitted, percent } from "../layout.js";

/** @typedef {import("../types.js").BlockProps} BlockProps @typedef {import("../types.js").Block} Block */

const MAX_ITEMS = 100;
const HALF_CIRCLE = "M 12 100 A 88 88 0 0 1 188 100";

/** @param {number} share */
const clamp = (share) => Math.min(Math.max(share || 0, 0), 1);

/** What stands for "all" where the values are percentages. @param {Block} block */
const wholeOf = ({ style }) => (style.format === "percent" ? 1 : style.unit === "%" ? 100 : null);

/** @param {Block} block */
function partsOf(block) {
  const value = columnOf(block, valuesOf(block)[0]);
  const max = block.map.max ? columnOf(block, block.map.max) : null;
  const peak = Math.max(0, ...block.rows.map((row) => value.number(row) ?? 0));
  /** Its share of its target, if it has both. @param {any[]} row */
  const attained = (row) =>
    max && row[value.at] != null && row[max.at] > 0 ? row[value.at] / row[max.at] : null;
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
export function Gauge({ block }) {
  const { value, max, attained } = partsOf(block);
  const [row] = block.rows;
  const whole = wholeOf(block) ?? 100;
  // No value, or one past the usual scale with no target, has nothing to be measured against.
  if (row[value.at] == null || !(max || wholeOf(block) || row[value.at] <= whole))
    return html`<${Kpis} block=${block} />`;
  const share = clamp(max ? (attained(row) ?? 0) : row[value.at] / whole);
  const named = { share: percent(attained(row)), target: max ? max.text(row) : value.write(whole) };
  const caption =
    attained(row) === null ? gettext("of %(target)s") : gettext("%(share)s of %(target)s");
  const text = value.text(row);
  return html`<div class="block-gauge">
      <svg viewBox="0 0 200 110" aria-hidden="true">
        <path d=${HALF_CIRCLE} />
        ${share > 0 && html`<path d=${HALF_CIRCLE} class="reached" pathLength="1" stroke-dasharray="${share} 2" />`}
      </svg>
      <p>
        <b style=${{ "--length": text.length }}>${text}</b>
        <span class="muted small">${interpolate(caption, named)}</span>
      </p>
    </div>
    <${Omitted} shown=${1} all=${block.rows.length} />`;
}

/** @param {BlockProps} props */
export function Progress({ block }) {
  const { label, value, max, peak, attained, rows } = partsOf(block);
  /** @param {any[]} row */
  function meter(row) {
    const reached = attained(row);
    const share = max ? reached : row[value.at] / (wholeOf(block) ?? peak);
    const note =
      max &&
      [`/ ${max.text(row)}`, reached !== null && percent(reached)].filter(Boolean).join(" · ");
    return html`<${Meter} name=${label.text(row)} text=${value.text(row)} note=${note} share=${share}
      isMet=${Number(reached) >= 1} />`;
  }
  return html`<ul class="block-meters">${rows.map(meter)}</ul>
    <${Omitted} shown=${rows.length} all=${block.rows.length} />`;
}

/** @param {BlockProps} props */
export function Funnel({ block }) {
  const { label, value, peak, rows } = partsOf(block);
  const first = value.number(rows[0]) ?? 0;
  /** @param {any[]} row */
  function stage(row) {
    const note = first > 0 && row[value.at] != null && percent(row[value.at] / first);
    return html`<${Meter} name=${label.text(row)} text=${value.text(row)} note=${note} share=${row[value.at] / peak} />`;
  }
  return html`<ol class="block-meters funnel">${rows.map(stage)}</ol>
    <${Omitted} shown=${rows.length} all=${block.rows.length} />`;
}

/** @param {{name: string, text: string, note?: string, share: number, isMet?: boolean}} props */
function Meter({ name, text, note, share, isMet }) {
  return html`<li>
    <p>
      <span class="truncate" title=${name}>${name}</span>
      <span class="amount"><b>${text}</b> ${note && html`<span class="muted small">${note}</span>`}</span>
    </p>
    <div class="block-track"><div class=${isMet ? "met" : null} style=${{ width: `${clamp(share) * 100}%` }} /></div>
  </li>`;
}
