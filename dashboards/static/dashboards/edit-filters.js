// Adding and removing a dashboard's filters, and picking the field that one narrows in a widget.

import { labelOf } from "copilot/blocks/filter-bar.js";
import { api } from "copilot/lib/api.js";
import { useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { IconButton } from "copilot/ui/button.js";
import { FormDialog } from "copilot/ui/dialog.js";
import { Field } from "copilot/ui/field.js";
import { Alert, Failure, Loading } from "copilot/ui/status.js";
import { X } from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";
import { pathOf } from "./paths.js";

/** @typedef {import("./types.js").Filter} Filter @typedef {import("./board.js").DialogProps} DialogProps */
/** @typedef {{field: string, target: string, group: string, label: string, kind: string, types: Filter["type"][]}} Offer */

const MAX_FILTERS = 8;
const PERIOD = "date_range:";
const KINDS = {
  select: gettext("list"),
  search: gettext("search"),
  date_range: gettext("date range"),
};

/** @param {DialogProps} props */
export function EditFilters({ dashboard, shelf, run, onClose }) {
  const { data, error, reload } = useLoad(() => api.get(`${pathOf(dashboard)}/fields`));
  const [added, setAdded] = useState(/** @type {Filter[]} */ ([]));
  const [removed, setRemoved] = useState(/** @type {string[]} */ ([]));
  /** @type {Offer[]} */
  const offers = data?.fields ?? [];

  /** Also for filters that were changed elsewhere meanwhile. @param {Filter[]} saved */
  function edited(saved) {
    const filters = saved.filter(({ name }) => !removed.includes(name));
    for (const filter of added) filters.push({ ...filter, name: freeName(filter.name, filters) });
    return filters;
  }
  const filters = edited(dashboard.filters);
  const isFree = (/** @type {string} */ key) => !filters.some((filter) => keyOf(filter) === key);

  /** @param {FormData} form */
  function save(form) {
    const defaults = form.has("defaults") ? run.values : {};
    const withDefault = (/** @type {Filter} */ filter) =>
      Object.hasOwn(defaults, filter.name) && !removed.includes(filter.name)
        ? { ...filter, default: defaults[filter.name] }
        : filter;
    return shelf.change(dashboard, (now) => ({ filters: edited(now.filters).map(withDefault) }));
  }

  /** @param {any} event */
  function add({ target }) {
    const [type, field] = target.value.split(":");
    const offer = offers.find((one) => one.field === field);
    const hasNamesake = offers.some((one) => one !== offer && one.label === offer?.label);
    const isPlain = !hasNamesake || offer?.label === offer?.group;
    const label = offer && (isPlain ? offer.label : `${offer.group}: ${offer.label}`);
    setAdded([
      ...added,
      offer
        ? { name: nameFor(field), type, field, label }
        : { name: "period", type, label: gettext("Period") },
    ]);
    target.value = "";
  }

  /** @param {Filter} filter @param {number} at */
  function row(filter, at) {
    const text = describe(labelOf(filter), filter.type);
    const own = added[at - (filters.length - added.length)];
    const remove = () =>
      own ? setAdded(added.filter((one) => one !== own)) : setRemoved([...removed, filter.name]);
    return html`<li key=${filter.name}>
      <span class="truncate">${text}</span>
      <${IconButton} icon=${X} label=${interpolate(gettext("Remove %(name)s"), { name: text })} onClick=${remove} />
    </li>`;
  }

  const options = (/** @type {Offer} */ { field, label, types }) =>
    types
      .filter((type) => isFree(`${type}:${field}`))
      .map((type) => html`<option value="${type}:${field}">${describe(label, type)}</option>`);
  const isFull = filters.length >= MAX_FILTERS;
  const hint = isFull
    ? interpolate(gettext("A dashboard holds at most %(limit)s filters."), { limit: MAX_FILTERS })
    : gettext(
        "It narrows the records before they are added up. A widget that it does not reach says so.",
      );
  return html`<${FormDialog} title=${gettext("Filters")} action=${gettext("Save")} onSubmit=${save} onClose=${onClose}>
    ${filters.length > 0 && html`<ul class="board-rows">${filters.map(row)}</ul>`}
    <${Field} as="select" label=${gettext("Add a filter")} hint=${hint} disabled=${isFull} onChange=${add}>
      <option value="">${gettext("Choose a field…")}</option>
      ${isFree(PERIOD) && html`<option value=${PERIOD}>${gettext("Period (each widget's own date)")}</option>`}
      ${grouped(offers, options)}
    <//>
    <${Failure} error=${error} onRetry=${reload} />
    ${
      Object.keys(run.values).length > 0 &&
      html`<label class="check"><input type="checkbox" name="defaults" />${gettext("Always open with the values that are chosen now")}</label>`
    }
  <//>`;
}

/** @param {DialogProps & {widget: import("./types.js").Summary}} props */
export function WidgetFields({ dashboard, shelf, run, widget, onClose }) {
  const path = `${pathOf(dashboard)}/fields`;
  const { data, error, reload } = useLoad(() =>
    Promise.all([api.get(path, { widget: widget.id }), api.get(path)]),
  );
  /** @type {Offer[][]} */
  const [own, all] = data?.map(({ fields }) => fields) ?? [[], []];
  const [picked, setPicked] = useState(/** @type {Record<string, string>} */ ({}));

  /** @param {Filter} filter */
  function withPick(filter) {
    if (!Object.hasOwn(picked, filter.name)) return filter;
    const { [widget.id]: _old, ...fields } = filter.widgetFields ?? {};
    if (picked[filter.name]) fields[widget.id] = picked[filter.name];
    return { ...filter, widgetFields: fields };
  }
  const save = () => shelf.change(dashboard, (now) => ({ filters: now.filters.map(withPick) }));

  /** @param {Filter} filter */
  function control(filter) {
    // A list of customers cannot narrow a product's key, though both are numbers.
    const kind = filter.type === "select" && all.find(({ field }) => field === filter.field)?.kind;
    const fitting = own.filter(
      (offer) => offer.types.includes(filter.type) && (!kind || offer.kind === kind),
    );
    const same = fitting.filter(({ target }) => target === filter.field);
    const others = fitting.filter((offer) => !same.includes(offer));
    const saved = filter.widgetFields?.[widget.id];
    const isMissed = !saved && !run.results[widget.id]?.block?.filteredBy?.includes(filter.name);
    return html`<${Field} as="select" label=${labelOf(filter)} value=${withPick(filter).widgetFields?.[widget.id] ?? ""}
      onChange=${(/** @type {any} */ event) => setPicked({ ...picked, [filter.name]: event.target.value })}>
      <option value="">${isMissed ? gettext("Not filtered") : gettext("Automatic")}</option>
      ${[...same, ...others].map(({ field, group, label }) => html`<option value=${field}>${group} › ${label}</option>`)}
    <//>`;
  }

  const help = interpolate(gettext("Choose the field that each filter narrows in “%(title)s”."), {
    title: widget.title || gettext("Untitled"),
  });
  const impossible = gettext(
    "No field can narrow this widget without changing what it means. Ask the copilot to write it again with a parameter for the filter.",
  );
  return html`<${FormDialog} title=${gettext("Fields for the filters")} action=${gettext("Save")} onSubmit=${save} onClose=${onClose}>
    <p class="muted">${help}</p>
    ${!data && !error && html`<${Loading} />`}
    ${data && (own.length ? dashboard.filters.map(control) : html`<${Alert}><p>${impossible}</p><//>`)}
    <${Failure} error=${error} onRetry=${reload} />
  <//>`;
}

/** @param {Offer[]} offers @param {(offer: Offer) => any} options */
function grouped(offers, options) {
  return [...new Set(offers.map(({ group }) => group))].map(
    (name) =>
      html`<optgroup label=${name}>${offers.filter(({ group }) => group === name).map(options)}</optgroup>`,
  );
}

/** @param {string} label @param {Filter["type"]} type */
const describe = (label, type) => `${label} (${KINDS[type]})`;

/** @param {Filter} filter */
const keyOf = ({ type, field, column }) => `${type}:${field ?? column ?? ""}`;

/** It has the model's name too, so that it does not set a parameter of some SQL by chance. @param {string} field */
function nameFor(field) {
  const name = field.split(".").slice(-2).join("_");
  return name.replace(/\W|^[^a-z]/gi, "x").slice(0, 36);
}

/** @param {string} name @param {Filter[]} filters */
function freeName(name, filters) {
  let free = name;
  for (let number = 2; filters.some((filter) => filter.name === free); number++)
    free = `${name}_${number}`;
  return free;
}
