// Asking with controls and no model: a block's question in another way, or a new widget's.

import { useAction, useLoad } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { Dialog } from "copilot/ui/dialog.js";
import { Field } from "copilot/ui/field.js";
import { Failure, Loading } from "copilot/ui/status.js";
import { html, useEffect, useRef, useState } from "copilot/vendor/preact.js";
import { Block } from "../index.js";
import { specOf } from "../requests.js";
import { Choice, Controls } from "./controls.js";
import { canShow, changed, questionOf, titleFor, typeFor } from "./question.js";

/** @typedef {import("./question.js").Question} Question @typedef {import("copilot/lib/api.js").Api} Api */
/** @typedef {import("../types.js").Block} DataBlock */

const MODELS = "embed/v1/blocks/models";

const TYPES = Object.entries({
  kpis: gettext("Figures"),
  bar: gettext("Bars"),
  stacked: gettext("Stacked bars"),
  line: gettext("Line"),
  area: gettext("Area"),
  donut: gettext("Donut"),
  heatmap: gettext("Heatmap"),
  list: gettext("List"),
  table: gettext("Table"),
}).map(([name, label]) => ({ name, label }));

/** The block itself stays as it is. The preview's own menu saves and exports.
 * @param {{block: DataBlock, api: Api, control: string, onClose: () => void}} props */
export function Explore({ block, api, control, onClose }) {
  // Under a dashboard's filters it starts from what was shown, and otherwise keeps relative dates.
  const [start] = useState(questionOf((block.filteredBy && block.ran) || block.source.args));
  return html`<${Dialog} title=${gettext("Explore")} onClose=${onClose} wide>
    <${Asking} api=${api} start=${start} original=${block} control=${control} />
  <//>`;
}

/** @param {{api: Api, onSave: (spec: object) => Promise<unknown>, onClose: () => void, children?: any}} props */
export function WidgetBuilder({ api, onSave, onClose, children }) {
  const { data, error, reload } = useLoad(() => api.get(MODELS));
  const [chosen, setChosen] = useState("");
  const [title, setTitle] = useState("");
  const saving = useAction();
  const model = chosen || data?.models[0]?.name;

  /** @param {DataBlock | undefined} block the preview, once it shows the controls' question */
  function footer(block) {
    const save = () =>
      block && onSave(specOf({ ...block, title: title || block.title })).then(onClose);
    return html`<${Field} label=${gettext("Title")} maxlength="200" value=${title} placeholder=${block?.title}
        onInput=${(/** @type {any} */ event) => setTitle(event.target.value)} />
      ${children}
      <${Failure} error=${saving.error} />
      <div class="actions block-saving">
        <${Button} onClick=${onClose}>${gettext("Cancel")}<//>
        <${Button} kind="primary" disabled=${!block || saving.busy} onClick=${() => saving.run(async () => save())}>${gettext("Add")}<//>
      </div>`;
  }

  return html`<${Dialog} title=${gettext("New widget")} onClose=${onClose} wide>
    <${Failure} error=${error} onRetry=${reload} />
    ${!data && !error && html`<${Loading} />`}
    ${model && html`<${Choice} label=${gettext("Records")} value=${model} options=${data.models} onChange=${setChosen} />`}
    ${model && html`<${Asking} key=${model} api=${api} start=${{ model, measures: ["count"] }} footer=${footer} />`}
  <//>`;
}

/** @param {{api: Api, start: Question, original?: DataBlock, control?: string, footer?: (block?: DataBlock) => any}} props */
export function Asking({ api, start, original, control, footer }) {
  const [question, setQuestion] = useState(start);
  const isStacked = original?.type === "bar" && original.style.stacked;
  const [wanted, setWanted] = useState(isStacked ? "stacked" : (original?.type ?? "kpis"));
  const type = typeFor(wanted, question);
  const catalog = useLoad(() => api.get(`${MODELS}/${encodeURIComponent(start.model)}`));
  const preview = useLoad(async () => {
    const { block } = await api.post("embed/v1/blocks/run", {
      block: specFor(question, type, original),
    });
    // The first title may name a period or a figure that no longer holds.
    const title = (question === start && original?.title) || titleFor(block);
    return { question, type, block: { ...block, title } };
  }, [question, type]);
  const isCurrent = preview.data?.question === question && preview.data.type === type;

  const fields = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    const selector = control === "period" ? ".block-filters select" : `[name="${control}"]`;
    /** @type {any} */ (fields.current?.querySelector(selector))?.focus();
  }, [catalog.data]);

  if (catalog.error) return html`<${Failure} error=${catalog.error} onRetry=${catalog.reload} />`;
  if (!catalog.data) return html`<${Loading} />`;
  return html`<div class="block-explore">
      <div class="block-controls" ref=${fields}>
        <${Controls} catalog=${catalog.data} question=${question}
          onChange=${(/** @type {Partial<Question>} */ changes) => setQuestion((now) => changed(now, changes))} />
        <${Choice} label=${gettext("Show as")} value=${type} onChange=${setWanted}
          options=${TYPES.filter(({ name }) => canShow(name, question))} />
      </div>
      <div class="block-preview" aria-busy=${!isCurrent && !preview.error}>
        <${Failure} error=${preview.error} />
        ${preview.data && html`<${Block} key=${preview.data.block.id} block=${preview.data.block} api=${api} isPreview actions=${footer && []} />`}
      </div>
    </div>
    ${footer?.(isCurrent ? preview.data?.block : undefined)}`;
}

/** @param {Question} question @param {string} type @param {DataBlock} [original] */
function specFor(question, type, original) {
  const query = { ...question };
  if (
    typeof query.period === "object" &&
    !Object.keys(query.period).some((key) => key !== "field" && query.period[key])
  )
    Object.assign(query, { period: undefined, compare: undefined });
  // A donut shows a whole, so what a limit leaves out is one more slice.
  if (type === "donut" && query.limit) query.other = true;
  // A unit was chosen for the first figures, and may be wrong for any others.
  const sameFigures = (/** @type {Question} */ first) =>
    JSON.stringify(first.measures) === JSON.stringify(question.measures);
  const { unit, format } =
    original && sameFigures(questionOf(original.source.args)) ? original.style : {};
  const stacked = type === "stacked";
  return {
    type: stacked ? "bar" : type,
    query,
    style: { unit, format, stacked: stacked || undefined },
  };
}
