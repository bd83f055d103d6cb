import { gettext, interpolate } from "copilot/lib/i18n.js";
import { Icon } from "copilot/ui/button.js";
import { ArrowDown, ArrowUp } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, numbers, valuesOf } from "../format.js";
import { opened, Table } from "../table.js";

/** @typedef {import("../format.js").Column} Column @typedef {import("../types.js").Row} Row */

const MAX_TILES = 24;

const signed = /** @type {const} */ ({ signDisplay: "exceptZero", maximumFractionDigits: 1 });

/** @param {import("../types.js").BlockProps} props */
export function Kpis(props) {
  const { block, onOpen } = props;
  const names = valuesOf(block);
  const columns = block.columns.map((name) => columnOf(block, name));
  const values = names
    .map((name) => columnOf(block, name))
    .filter(({ previousOf }) => !names.includes(previousOf ?? ""));
  const label = block.map.label ? columnOf(block, block.map.label) : null;
  const labels = block.keys ? columns.filter(({ isGroup }) => isGroup) : label ? [label] : [];
  if (block.rows.length * values.length > MAX_TILES) return html`<${Table} ...${props} />`;
  const tiles = block.rows.flatMap((row) =>
    values.map((value) => {
      const heading = (!labels.length || values.length > 1) && value.heading;
      const name = [...labels.map((each) => each.text(row)), heading].filter(Boolean).join(" · ");
      return { row, value, name, before: columns.find((one) => one.previousOf === value.name) };
    }),
  );
  const longest = Math.max(...tiles.map(({ row, value }) => value.text(row).length));
  // A single figure is named by the block's title.
  const isNamed = tiles.length === 1 && block.title && !labels.length;
  return html`<dl class="block-kpis" style=${{ "--length": Math.min(longest, 20) }}>
    ${tiles.map(
      ({ row, value, name, before }) => html`<div>
        <dt class=${isNamed ? "visually-hidden" : null}>${name}</dt>
        <dd>${opened(value, row, onOpen)}</dd>
        ${before && html`<${Change} row=${row} value=${value} before=${before} onOpen=${onOpen} />`}
      </div>`,
    )}
  </dl>`;
}

/**
 * It has no colour, since only the reader knows whether more is better.
 * @param {{row: Row, value: Column, before: Column, onOpen?: import("../types.js").Opener}} props
 */
function Change({ row, value, before, onOpen }) {
  const [now, then] = [value.number(row), before.number(row)];
  if (then === null) return html`<dd class="block-change">${gettext("No earlier figure")}</dd>`;
  const rise = now === null ? null : now - then;
  const [lead, tail] = gettext("against %(earlier)s").split("%(earlier)s");
  return html`<dd class="block-change">
    ${Boolean(rise) && html`<${Icon} icon=${Number(rise) > 0 ? ArrowUp : ArrowDown} />`}
    ${rise !== null && html`<b>${change(rise, then, value, row)}</b> `}
    <span>${lead}${opened(before, row, onOpen)}${tail}</span>
  </dd>`;
}

/** @param {number} rise @param {number} from @param {Column} column @param {Row} row */
function change(rise, from, column, row) {
  if (column.style.format === "percent")
    return interpolate(gettext("%(change)s points"), { change: numbers(signed)(rise * 100) });
  // A change from nothing, or from a loss, is no percentage.
  if (from <= 0) return (rise > 0 ? "+" : "") + column.write(rise, row);
  return numbers({ ...signed, style: "percent" })(rise / from);
}
