// A dashboard's filters. One that `values` does not name has its default, and null means all.

import { useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { IconButton } from "copilot/ui/button.js";
import { Dialog } from "copilot/ui/dialog.js";
import { Field } from "copilot/ui/field.js";
import { Failure } from "copilot/ui/status.js";
import { Funnel, Search as SearchIcon } from "copilot/vendor/icons.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "copilot/vendor/preact.js";
import { humanize } from "./format.js";

/** @typedef {import("./types.js").Filter} Filter */
/** @typedef {import("./types.js").Block} Block @typedef {Record<string, any>} Values */
/** @typedef {{value: any, label: string}} Choice @typedef {{choices: Choice[], truncated: boolean}} Found */
/** @typedef {(filter: Filter, search: string) => Promise<Found>} FindChoices */
/** @typedef {{filter: Filter, label: string, value: any, onChange: (value: any) => void, findChoices: FindChoices}} ControlProps */

const TYPING_PAUSE_MS = 350;
const MAX_FOUND = 100;
const CUSTOM = "custom";

/** The server works them out, so that they mean the same as in a query. @type {Record<string, string>} */
export const PERIODS = {
  today: gettext("Today"),
  last_7_days: gettext("Last 7 days"),
  last_30_days: gettext("Last 30 days"),
  last_90_days: gettext("Last 90 days"),
  this_week: gettext("This week"),
  this_month: gettext("This month"),
  last_month: gettext("Last month"),
  this_quarter: gettext("This quarter"),
  last_quarter: gettext("Last quarter"),
  this_year: gettext("This year"),
  last_year: gettext("Last year"),
  last_12_months: gettext("Last 12 months"),
};

const CONTROLS = { select: Select, search: Search, date_range: DateRange };

/** @param {{filters: Filter[], values: Values, onChange: (values: Values) => void, findChoices: FindChoices}} props */
export function FilterBar({ filters, values, onChange, findChoices }) {
  // A change that waited for a pause in typing must not undo one made meanwhile.
  const latest = useRef(values);
  latest.current = values;
  if (!filters.length) return null;
  return html`<div class="block-filters" role="group" aria-label=${gettext("Filters")}>
    ${filters.map(
      (filter) => html`<${CONTROLS[filter.type]} key=${filter.name} filter=${filter}
        label=${labelOf(filter)} findChoices=${findChoices}
        value=${settingOf(filter, values)}
        onChange=${(/** @type {any} */ value) => onChange({ ...latest.current, [filter.name]: value })} />`,
    )}
  </div>`;
}

/**
 * Names the filters that are set but do not reach a block, whose figures would otherwise mislead.
 * @param {{block: Block, filters: Filter[], values: Values, children?: any}} props
 */
export function Unfiltered({ block, filters, values, children }) {
  const missed = filters.filter(
    (filter) => settingOf(filter, values) !== "" && !block.filteredBy?.includes(filter.name),
  );
  const note = interpolate(gettext("Not filtered by: %(names)s"), {
    names: missed.map(labelOf).join(", "),
  });
  return (
    missed.length > 0 && html`<p class="block-note warning filter-missed">${note}${children}</p>`
  );
}

/** Those that a block obeys, which its export must obey too. @param {Block} block @param {Filter[]} filters */
export const reaching = (block, filters) =>
  filters.filter(({ name }) => block.filteredBy?.includes(name));

/**
 * For a click on a block: the actions that set the filters which match what was clicked.
 * @param {Block} block @param {Filter[]} filters @param {(change: Values) => void} onChange
 * @returns {(picks: {column: string, field?: string, value: any, label: string, start?: string, end?: string}[]) => import("copilot/ui/menu.js").MenuItem[]}
 */
export function filterActions(block, filters, onChange) {
  return (picks) =>
    picks.flatMap(({ column, field, value, label, start, end }) =>
      filters.flatMap((filter) => {
        const own = block.filteredOn?.[filter.name] ?? filter.field;
        const matches = own ? own === field : (filter.column ?? filter.name) === column;
        const next = {
          select: start ? null : value,
          date_range: start && { start, end },
          search: null,
        }[filter.type];
        if (!matches || (next ?? "") === "") return [];
        const text = interpolate(gettext("Filter the dashboard by %(value)s"), { value: label });
        return { label: text, icon: Funnel, onSelect: () => onChange({ [filter.name]: next }) };
      }),
    );
}

/** @param {Filter} filter */
export const labelOf = (filter) => filter.label || humanize(filter.name);

/** @param {Filter} filter @param {Record<string, any>} values */
const settingOf = (filter, values) =>
  (Object.hasOwn(values, filter.name) ? values[filter.name] : filter.default) ?? "";

/** @param {ControlProps} props */
function Select({ filter, label, value, onChange, findChoices }) {
  const [found, setFound] = useState(/** @type {Choice | null} */ (null));
  const [isSearching, setSearching] = useState(false);
  const choices = [...(filter.choices ?? [])];
  const isChosen = (/** @type {Choice} */ choice) => String(choice.value) === String(value);
  // A value may be a record's key, which must not show while its label is on its way.
  const standIn = filter.isPending || filter.error ? "…" : String(value);
  if (value !== "" && !choices.some(isChosen))
    choices.unshift(found && isChosen(found) ? found : { value, label: standIn });

  /** @param {Choice} choice */
  function choose(choice) {
    setFound(choice);
    setSearching(false);
    onChange(choice.value);
  }

  const hint = filter.truncated ? gettext("Search for more choices.") : undefined;
  const title = interpolate(gettext("Search the choices of %(name)s"), { name: label });
  return html`<div class="filter-list">
    <${Field} as="select" label=${label} hint=${hint} error=${filter.error} value=${String(value)}
      onChange=${(/** @type {any} */ event) => onChange(choices[event.target.selectedIndex - 1]?.value ?? null)}>
      <option value="">${gettext("All")}</option>
      ${choices.map((choice) => html`<option value=${String(choice.value)}>${choice.label}</option>`)}
    <//>
    ${(filter.truncated || choices.length > 1) && html`<${IconButton} icon=${SearchIcon} label=${title} onClick=${() => setSearching(true)} />`}
    ${isSearching && html`<${ChoiceSearch} title=${label} find=${(/** @type {string} */ text) => findChoices(filter, text)} onChoose=${choose} onClose=${() => setSearching(false)} />`}
  </div>`;
}

/** @param {{title: string, find: (text: string) => Promise<Found>, onChoose: (choice: Choice) => void, onClose: () => void}} props */
function ChoiceSearch({ title, find, onChoose, onClose }) {
  const [asked, setAsked] = useState("");
  const [text, setText] = useTyping(asked, setAsked);
  const { data, error, reload } = useLoad(() => find(asked), [asked]);
  const shown = data?.choices.slice(0, MAX_FOUND) ?? [];
  const hasMore = data && (data.truncated || data.choices.length > shown.length);
  const status = hasMore
    ? gettext("There are more. Type to narrow the list.")
    : data && !shown.length && gettext("Nothing matches.");
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <${Field} type="search" label=${gettext("Search")} maxlength="500" autofocus value=${text}
      onInput=${(/** @type {any} */ event) => setText(event.target.value)} />
    <${Failure} error=${error} onRetry=${reload} />
    <ul class="filter-choices">
      ${shown.map((choice) => html`<li><button type="button" dir="auto" onClick=${() => onChoose(choice)}>${choice.label}</button></li>`)}
    </ul>
    <p class="muted small" role="status">${status}</p>
  <//>`;
}

/** @param {ControlProps} props */
function Search({ label, value, onChange }) {
  const [text, setText] = useTyping(value, (typed) => onChange(typed || null));
  return html`<${Field} type="search" label=${label} placeholder=${gettext("Search")} maxlength="500" value=${text}
    onInput=${(/** @type {any} */ event) => setText(event.target.value)} />`;
}

/** @param {ControlProps} props */
function DateRange({ label, value, onChange }) {
  const isCustom = typeof value === "object";
  const periods = { ...PERIODS };
  if (value && !isCustom) periods[value] ??= humanize(value);
  /** @param {any} event */
  const choose = ({ target }) => onChange(target.value === CUSTOM ? {} : target.value || null);
  return html`<${Field} as="select" label=${label} value=${isCustom ? CUSTOM : value} onChange=${choose}>
      <option value="">${gettext("All time")}</option>
      ${Object.entries(periods).map(([name, text]) => html`<option value=${name}>${text}</option>`)}
      <option value=${CUSTOM}>${gettext("Choose dates…")}</option>
    <//>
    ${isCustom && html`<${Days} value=${value} onChange=${onChange} />`}`;
}

/** @param {{value: {start?: string, end?: string}, onChange: (value: any) => void}} props */
function Days({ value, onChange }) {
  // A year is typed digit by digit, through 0002, 0020 and 0202.
  const isWhole = (day = "") => !day || /^[1-8]\d{3}-/.test(day);
  const isBackwards = (/** @type {typeof value} */ { start, end }) => start && end && start > end;
  const [days, setDays] = useTyping(value, (typed) => {
    if (isWhole(typed.start) && isWhole(typed.end) && !isBackwards(typed)) onChange(typed);
  });
  /** @type {(edge: "start" | "end", label: string, error?: any) => any} */
  const day = (
    edge,
    label,
    error,
  ) => html`<${Field} type="date" label=${label} error=${error} value=${days[edge] ?? ""}
    onInput=${(/** @type {any} */ event) => setDays({ ...days, [edge]: event.target.value || undefined })} />`;
  const backwards = isWhole(days.end) && isBackwards(days) && gettext("This is before the start.");
  return [day("start", gettext("From")), day("end", gettext("To"), backwards)];
}

/**
 * A draft of `value`, which is passed on after a pause.
 * @template T @param {T} value @param {(draft: T) => void} commit @returns {[T, (draft: T) => void]}
 */
function useTyping(value, commit) {
  const [draft, setDraft] = useState(value);
  // Another filter's change gives an equal range as a new object, which must not undo the typing.
  useLayoutEffect(() => setDraft(value), [JSON.stringify(value)]);
  useEffect(() => {
    if (JSON.stringify(draft) === JSON.stringify(value)) return;
    const timer = setTimeout(() => commit(draft), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return [draft, setDraft];
}
