// The controls for a schedule and for an alert's condition.

import { columnOf, humanize, locale } from "copilot/blocks/format.js";
import { gettext } from "copilot/lib/i18n.js";
import { Field } from "copilot/ui/field.js";
import { html, useState } from "copilot/vendor/preact.js";

/** @typedef {import("./types.js").Schedule} Schedule @typedef {import("./types.js").Block} Block */
/** @typedef {import("./types.js").Condition} Condition */

const PERIODS = {
  hour: gettext("Every hour"),
  day: gettext("Every day"),
  week: gettext("Every week"),
  month: gettext("Every month"),
};
const TESTS = {
  "": gettext("Each time, as a report"),
  lt: gettext("When a figure falls below…"),
  gt: gettext("When a figure rises above…"),
  rows: gettext("When there is a new row"),
};

const weekday = new Intl.DateTimeFormat(locale, { weekday: "long", timeZone: "UTC" });
const upTo = (/** @type {number} */ length) => Array.from({ length }, (_, at) => at + 1);
// January 2024 began on a Monday.
const WEEKDAYS = upTo(7).map((day) => [day, weekday.format(Date.UTC(2024, 0, day))]);
const DAYS = upTo(31).map((day) => [day, day === 31 ? gettext("The last") : String(day)]);

/** @param {any[][]} choices */
const options = (choices) =>
  choices.map(([value, label]) => html`<option value=${String(value)}>${label}</option>`);

/** @param {{schedule: Schedule, onChange: (schedule: Schedule) => void}} props */
export function ScheduleFields({ schedule, onChange }) {
  const { every, at } = schedule;
  /** @type {(name: "weekday" | "day", label: string, choices: any[][]) => any} */
  const dayField = (name, label, choices) =>
    html`<${Field} as="select" label=${label} value=${String(schedule[name] ?? 1)}
      onChange=${(/** @type {any} */ event) => onChange({ every, at, [name]: Number(event.target.value) })}>${options(choices)}<//>`;
  return html`<div class="subscription-fields">
    <${Field} as="select" label=${gettext("How often")} value=${every}
      onChange=${(/** @type {any} */ { target }) => onChange({ every: target.value, at: target.value === "hour" ? "08:00" : at })}>
      ${options(Object.entries(PERIODS))}
    <//>
    ${every === "week" && dayField("weekday", gettext("Day"), WEEKDAYS)}
    ${every === "month" && dayField("day", gettext("Day"), DAYS)}
    ${
      every !== "hour" &&
      html`<${Field} key="at" type="time" label=${gettext("Time")} required defaultValue=${at}
        onInput=${(/** @type {any} */ { target }) => target.value && onChange({ ...schedule, at: target.value })} />`
    }
  </div>`;
}

/** A saved alert comes without its block, and keeps its column. @param {{block?: Block, old?: Condition}} props */
export function ConditionFields({ block, old }) {
  const figures = block ? figuresOf(block) : [];
  const [op, setOp] = useState(old?.op ?? "");
  const [name, setName] = useState(old?.column ?? figures[0]?.name);
  const figure = figures.find((one) => one.name === name);
  const hasOneRow = block?.source.tool === "query_metrics" && !block.source.args.by?.length;
  const tests = Object.entries(TESTS).filter(([test]) =>
    test === "rows" ? !hasOneRow : !test || name,
  );
  const columns = block
    ? figures.map((one) => [one.name, one.heading])
    : [[name, humanize(name ?? "")]];
  const unit = figure?.isDuration
    ? gettext("seconds")
    : isPercent(figure)
      ? "%"
      : figure?.style.unit;
  return html`<${Field} as="select" name="op" label=${gettext("Send it")} value=${op}
      hint=${op && gettext("It is checked on the schedule below, and each row is reported once.")}
      onChange=${(/** @type {any} */ event) => setOp(event.target.value)}>${options(tests)}<//>
    ${
      (op === "lt" || op === "gt") &&
      html`<div class="subscription-fields">
        <${Field} as="select" name="column" label=${gettext("Figure")} value=${name}
          onChange=${(/** @type {any} */ event) => setName(event.target.value)}>${options(columns)}<//>
        <${Field} type="number" name="value" step="any" required defaultValue=${old?.value}
          label=${gettext("Threshold") + (unit ? ` (${unit})` : "")} hint=${!block && gettext("For 25%, write 0.25.")} />
      </div>`
    }`;
}

/** @param {FormData} form @param {Block} [block] @returns {Condition | null} */
export function conditionOf(form, block) {
  const [op, column, typed] = ["op", "column", "value"].map((name) => String(form.get(name) ?? ""));
  if (!op) return null;
  if (op === "rows") return { op };
  const isFraction = block && isPercent(columnOf(block, column));
  return { op, column, value: isFraction ? String(+(+typed / 100).toPrecision(15)) : typed };
}

/** @param {Block} block */
const figuresOf = (block) =>
  block.columns
    .map((name) => columnOf(block, name))
    .filter((one) => one.isAmount && !one.previousOf);

/** @param {ReturnType<typeof columnOf>} [column] */
const isPercent = (column) => column?.style.format === "percent";
