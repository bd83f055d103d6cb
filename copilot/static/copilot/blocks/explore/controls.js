// The fields that ask a question of one model: its figures, groups, period and limit.

import { gettext, interpolate } from "copilot/lib/i18n.js";
import { Field } from "copilot/ui/field.js";
import { html, useMemo } from "copilot/vendor/preact.js";
import { FilterBar } from "../filter-bar.js";
import { count, humanize } from "../format.js";
import { nameOf } from "./question.js";

/**
 * @typedef {import("./question.js").Question} Question
 * @typedef {{name: string, label: string, section?: string, type?: string, choices?: {value: any, label: string}[]}} Option
 * @typedef {{name: string, label: string, timeField?: string, measures: Option[], fields: Option[], buckets: string[]}} Catalog
 * @typedef {{catalog: Catalog, question: Question, onChange: (changes: Partial<Question>) => void}} ControlProps
 */

const MAX_MEASURES = 4;
const MAX_GROUPS = 3;
const LIMITS = [5, 10, 20];

/** @type {Record<string, string>} */
const BUCKETS = {
  hour: gettext("Hour"),
  day: gettext("Day"),
  week: gettext("Week"),
  month: gettext("Month"),
  quarter: gettext("Quarter"),
  year: gettext("Year"),
  fiscal_quarter: gettext("Fiscal quarter"),
  fiscal_year: gettext("Fiscal year"),
};

const COMPARISONS = [
  { name: "previous_period", label: gettext("The period before") },
  { name: "previous_year", label: gettext("A year earlier") },
];

/** @param {Option | undefined} field */
const isDate = (field) => field?.type === "date" || field?.type === "datetime";

/** @param {ControlProps} props */
export function Controls(props) {
  return [Measures, Groups, Period, Condition, Limit].map((Part) => html`<${Part} ...${props} />`);
}

/**
 * A value that is not among the options is added to them, since a model may have written it.
 * @param {{label: string, value?: string, options: Option[], none?: string, onChange: (name: string) => void}} props
 */
export function Choice({ value = "", options, none, onChange, ...rest }) {
  const isListed = !value || options.some(({ name }) => name === value);
  const all = isListed ? options : [{ name: value, label: humanize(value) }, ...options];
  const list = (/** @type {string | undefined} */ section) =>
    all
      .filter((option) => option.section === section)
      .map(({ name, label }) => html`<option value=${name}>${label}</option>`);
  const sections = [...new Set(all.map(({ section }) => section))];
  return html`<${Field} as="select" value=${value} ...${rest}
    onChange=${(/** @type {any} */ event) => onChange(event.target.value)}>
    ${none && html`<option value="">${none}</option>`}
    ${sections.map((name) => (name ? html`<optgroup label=${name}>${list(name)}</optgroup>` : list(name)))}
  <//>`;
}

/** The list with one place changed, or taken out if `item` is empty. @param {any[]} list @param {number} at @param {any} item */
const replaced = (list, at, item) => list.toSpliced(at, 1, item).filter(Boolean);

/** @param {ControlProps} props */
function Measures({ catalog, question: { measures }, onChange }) {
  const names = measures.map(nameOf);
  const places = names.length < MAX_MEASURES ? [...names, ""] : names;
  const numbered = gettext("Figure %(number)s");
  return places.map(
    (name, at) => html`<${Choice} key=${at} value=${name}
      label=${at ? interpolate(numbered, { number: at + 1 }) : gettext("Figure")}
      none=${at > 0 && gettext("None")}
      options=${catalog.measures.filter((option) => option.name === name || !names.includes(option.name))}
      onChange=${(/** @type {string} */ chosen) => onChange({ measures: replaced(measures, at, chosen) })} />`,
  );
}

/** @param {ControlProps} props */
function Groups({ catalog, question: { by = [] }, onChange }) {
  const labels = [gettext("Group by"), gettext("Break down by"), gettext("Then by")];
  const paths = by.map((group) => group.split(":")[0]);
  const fieldAt = (/** @type {string} */ path) => catalog.fields.find(({ name }) => name === path);
  const places = by.length < MAX_GROUPS ? [...by, ""] : by;
  return places.map((group, at) => {
    const [path, bucket] = group.split(":");
    const set = (/** @type {string} */ name) => onChange({ by: replaced(by, at, name) });
    const buckets = catalog.buckets
      .filter((name) => name !== "hour" || fieldAt(path)?.type === "datetime")
      .map((name) => ({ name, label: BUCKETS[name] }));
    return html`<${Choice} key=${at} value=${path} label=${labels[Math.min(at, 2)]} none=${gettext("Nothing")}
        name=${at === Math.min(by.length, 1) ? "breakdown" : null}
        options=${catalog.fields.filter(({ name }) => name === path || !paths.includes(name))}
        onChange=${(/** @type {string} */ name) => set(isDate(fieldAt(name)) ? `${name}:month` : name)} />
      ${
        bucket &&
        html`<${Choice} name="bucket" label=${gettext("Interval")} value=${bucket} options=${buckets}
          onChange=${(/** @type {string} */ name) => set(`${path}:${name}`)} />`
      }`;
  });
}

/** @param {ControlProps} props */
function Period({ catalog, question: { period, compare }, onChange }) {
  const dates = catalog.fields.filter((field) => isDate(field) && !field.section);
  const { field, name, ...days } = typeof period === "object" ? period : { name: period };
  // The date fields take a new object for a new value, and would drop what is being typed.
  const when = useMemo(() => name ?? days.period ?? (period ? days : null), [period]);
  const usual = catalog.timeField ?? dates[0]?.name;
  if (!usual && !field) return null;

  /** @param {any} when a period's name, or its days @param {string} on */
  function set(when, on = field ?? usual) {
    const parts = typeof when === "string" ? { name: when } : when;
    const isUsual = on === catalog.timeField;
    // Days that are not chosen yet are kept as undefined, so that their fields stay open.
    const open = { start: undefined, ...parts, ...(!isUsual && { field: on }) };
    onChange({ period: when && (isUsual && typeof when === "string" ? when : open) });
  }

  const filter = { name: "period", type: "date_range", label: gettext("Period") };
  return html`<${FilterBar} filters=${[filter]} values=${{ period: when }}
      onChange=${(/** @type {any} */ values) => set(values.period)} />
    ${
      period &&
      dates.length > 1 &&
      html`<${Choice} label=${gettext("Period of")} value=${field ?? usual} options=${dates}
        onChange=${(/** @type {string} */ on) => set(when, on)} />`
    }
    ${
      period &&
      html`<${Choice} label=${gettext("Compare with")} value=${compare} none=${gettext("Nothing")} options=${COMPARISONS}
        onChange=${(/** @type {string} */ compare) => onChange({ compare })} />`
    }`;
}

/** One choice of one field. The question's other filters stay as they are. @param {ControlProps} props */
function Condition({ catalog, question: { filters = {} }, onChange }) {
  const options = catalog.fields.flatMap(({ name, label, section, choices = [] }) =>
    choices.map((choice) => ({
      name: JSON.stringify([name, choice.value]),
      label: choice.label,
      section: section ? `${section}: ${label}` : label,
    })),
  );
  const set = Object.entries(filters).map((entry) => JSON.stringify(entry));
  const value = set.find((entry) => options.some(({ name }) => name === entry));

  /** @param {string} chosen */
  function choose(chosen) {
    const entries = [...set.filter((entry) => entry !== value), chosen].filter(Boolean);
    onChange({ filters: Object.fromEntries(entries.map((entry) => JSON.parse(entry))) });
  }

  if (!options.length) return null;
  return html`<${Choice} label=${gettext("Only")} value=${value} none=${gettext("All")} options=${options} onChange=${choose} />`;
}

/** @param {ControlProps} props */
function Limit({ question: { by, limit, measures, order_by }, onChange }) {
  const largest = `-${nameOf(measures[0])}`;
  const isRanked = order_by?.[0] === largest;
  /** @type {(size: number, text: string) => Option} */
  const option = (size, text) => ({
    name: String(size),
    label: interpolate(text, { count: count(size) }),
  });
  const options = [...new Set([...LIMITS, limit ?? LIMITS[0]])].map((size) =>
    option(
      size,
      size === limit && !isRanked
        ? gettext("The first %(count)s")
        : gettext("The largest %(count)s"),
    ),
  );

  /** @param {string} size */
  const choose = (size) =>
    onChange({ limit: Number(size), order_by: size ? [largest] : undefined });

  if (!by) return null;
  return html`<${Choice} label=${gettext("Groups")} value=${String(limit ?? "")} none=${gettext("All")} options=${options} onChange=${choose} />`;
}
