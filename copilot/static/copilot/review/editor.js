// Where a reviewer runs a query with their own rights, and corrects it. form.js is the other end.

import { Asking } from "copilot/blocks/explore/builder.js";
import { Choice } from "copilot/blocks/explore/controls.js";
import { questionOf } from "copilot/blocks/explore/question.js";
import { Block } from "copilot/blocks/index.js";
import { specOf } from "copilot/blocks/requests.js";
import { api } from "copilot/lib/api.js";
import { useLoad } from "copilot/lib/hooks.js";
import { connectHost, onHost, tellHost } from "copilot/lib/host.js";
import { gettext } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { Field } from "copilot/ui/field.js";
import { Failure } from "copilot/ui/status.js";
import { html, render, useLayoutEffect, useRef, useState } from "copilot/vendor/preact.js";

// A reviewer writes the query, and needs to know what is wrong with it.
api.wording = "full";

const MODES = [
  { name: "controls", label: gettext("Controls") },
  { name: "sql", label: "SQL" },
  { name: "json", label: "JSON" },
];

/** @param {any} spec */
function modeFor(spec) {
  const tool = spec?.source.tool ?? "query_metrics";
  if (tool === "query_metrics") return !spec || spec.source.args.measures ? "controls" : "json";
  return tool === "query_db" ? "sql" : "json";
}

/** @param {{sent: any}} props the asker's spec, if their question had one */
function Editor({ sent }) {
  const [{ mode, start }, setState] = useState({ mode: modeFor(sent), start: sent });
  const latest = useRef(sent);

  /** @param {any} block the one on screen, or nothing while it does not match the fields */
  function onShown(block) {
    const spec = block && specOf(block);
    if (spec) latest.current = spec;
    tellHost("shown", { spec });
  }

  /** @param {string} mode */
  function switchTo(mode) {
    onShown(undefined);
    const fitting = [latest.current, sent].find((spec) => spec && modeFor(spec) === mode);
    setState({ mode, start: mode === "json" ? latest.current : fitting });
  }

  const Body = mode === "controls" ? WithControls : Written;
  return html`<main class="stack review-editor">
    <${Choice} label=${gettext("Edit with")} value=${mode} options=${MODES} onChange=${switchTo} />
    <${Body} key=${mode} isSql=${mode === "sql"} start=${start} onShown=${onShown} />
  </main>`;
}

/** @typedef {{start: any, isSql: boolean, onShown: (block: any) => void}} BodyProps */

/** @param {BodyProps} props */
function WithControls({ start, onShown }) {
  const { data, error, reload } = useLoad(() => api.get("embed/v1/blocks/models"));
  const [model, setModel] = useState(start?.source.args.model ?? "");
  const original = start && model === start.source.args.model ? start : undefined;
  const question = useRef({ model: "", measures: [""] });
  if (question.current.model !== model)
    question.current = original ? questionOf(original.source.args) : { model, measures: ["count"] };

  /** @param {string} name */
  function choose(name) {
    onShown(undefined);
    setModel(name);
  }

  return html`<${Failure} error=${error} onRetry=${reload} />
    ${data && html`<${Choice} label=${gettext("Records")} value=${model} none=${gettext("None")} options=${data.models} onChange=${choose} />`}
    ${
      model &&
      html`<${Asking} key=${model} api=${api} start=${question.current} original=${original}
          footer=${(/** @type {any} */ block) => html`<${Shown} block=${block} onShown=${onShown} />`} />`
    }`;
}

/** SQL, or a whole spec for what neither SQL nor the controls can say. @param {BodyProps} props */
function Written({ start, isSql, onShown }) {
  const first = isSql ? start?.source.args.sql : start && JSON.stringify(start, null, 2);
  const [text, setText] = useState(first ?? "");
  const [ran, setRan] = useState(text);
  const { data, error, reload } = useLoad(async () => {
    if (!ran.trim()) return null;
    const spec = isSql ? withSql(start, ran) : JSON.parse(ran);
    return { text: ran, ...(await api.post("embed/v1/blocks/run", { block: spec })) };
  }, [ran]);

  return html`<${Field} as="textarea" label=${isSql ? gettext("SQL query") : gettext("Block as JSON")} rows="7" dir="ltr"
      spellcheck=${false} value=${text} onInput=${(/** @type {any} */ event) => setText(event.target.value)} />
    <div><${Button} onClick=${() => (text === ran ? reload() : setRan(text))}>${gettext("Run")}<//></div>
    <${Failure} error=${error} />
    ${data && html`<${Block} key=${data.block.id} block=${data.block} api=${api} isPreview actions=${[]} />`}
    <${Shown} block=${data?.text === text ? data?.block : undefined} onShown=${onShown} />`;
}

/** Changed SQL may have other columns, so it is shown as a table. @param {any} spec @param {string} sql */
function withSql(spec, sql) {
  if (sql === spec?.source.args.sql) return spec;
  const given = Object.entries(spec?.source.args.params ?? {});
  const params = Object.fromEntries(given.filter(([name]) => sql.includes(`:${name}`)));
  return { type: "table", sql, params };
}

/** @param {{block: any, onShown: (block: any) => void}} props */
function Shown({ block, onShown }) {
  useLayoutEffect(() => onShown(block), [block]);
  return null;
}

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
await connectHost();
onHost("edit", ({ spec }) => {
  tellHost("shown", {});
  render(null, root);
  render(html`<${Editor} sent=${spec} />`, root);
});
new ResizeObserver(() => tellHost("resize", { height: root.offsetHeight + 2 })).observe(root);
tellHost("ready");
