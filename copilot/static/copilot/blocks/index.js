// Renders a block of any type. The chat imports this module on its first block.
// A host adds a type from a module named in COPILOT_EXTRA_SCRIPTS:
//   registerBlock("map", ({ block, api }) => html`…`);

import { config } from "copilot/lib/config.js";
import { useLoad } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { IconButton } from "copilot/ui/button.js";
import { Alert, Empty } from "copilot/ui/status.js";
import { Ellipsis, Table2 } from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";
import { CutShort, Table } from "./table.js";

/** @typedef {import("./types.js").BlockProps} BlockProps */

const Chart = lazy(async () => (await import("./charts/index.js")).Chart);
const Shape = lazy(async () => (await import("./shapes/index.js")).Shape);
const Dashboard = lazy(async () => (await import("./dashboard.js")).Dashboard);
const Actions = lazy(async () => (await import("./actions.js")).Actions);
const Badge = lazy(async () => (await import("./badge.js")).Badge);
const About = lazy(async () => (await import("./about.js")).About);
const Behind = lazy(async () => (await import("./explore/behind.js")).Behind);

/** @type {Map<string, (props: BlockProps) => any>} */
const renderers = new Map().set("table", Table).set("kpis", Shape);
for (const type of ["bar", "line", "area", "donut", "scatter"]) renderers.set(type, Chart);
for (const type of ["list", "detail", "gauge", "funnel", "timeline", "progress", "heatmap"])
  renderers.set(type, Shape);

/** @param {string} type @param {(props: BlockProps) => any} component */
export function registerBlock(type, component) {
  renderers.set(type, component);
}

// Not awaited here, since these modules import this one.
const extensions = Promise.allSettled(config.extensions.map((url) => import(url)));

/** @param {BlockProps} props */
export function Block(props) {
  const { block } = props;
  if (!useLoad(() => extensions).data) return null;
  if (block.type === "dashboard") return html`<${Dashboard} ...${props} />`;
  if (block.type !== "callout") return html`<${Figure} ...${props} />`;
  const tone = { danger: "error", question: "info" }[block.tone ?? ""] ?? block.tone;
  return html`<${Alert} tone=${tone}>
    <p class="block-callout" dir="auto">${block.title && html`<b>${block.title}</b>`}${block.text}</p>
  <//>`;
}

/** @param {BlockProps} props */
function Figure(props) {
  const [look, setLook] = useState({});
  const [asTable, setAsTable] = useState(false);
  const [hasMenu, setHasMenu] = useState(false);
  const [dialog, setDialog] = useState(/** @type {any} */ (null));
  const block = { ...props.block, ...look };
  const { rows, title, source } = block;
  // A block that an earlier release stored has no reading.
  const reading = block.reading ?? (source?.tool === "query_db" && gettext("Written SQL"));
  const Body = (!asTable && renderers.get(block.type)) || Table;
  // A sum over no rows is one row of nulls.
  const isEmpty = rows?.every((row) => row.every((cell) => cell === null));
  // In a cell of fixed height it may scroll, which tables and shapes see to themselves.
  const mayScroll = props.fill && Body !== Table && (Body !== Shape || block.type === "kpis");
  /** @type {import("./types.js").Opener} */
  const open = (row, column) => setDialog({ Dialog: Behind, block, row, column });
  const hasRowsBehind = block.keys && !block.isDrilled;
  const showAbout = () => setDialog({ Dialog: About, block });

  /** @param {object} look */
  function switchTo(look) {
    setLook(look);
    setAsTable(false);
  }

  return html`<figure class="block card ${props.fill ? "fill" : ""}" data-type=${block.type}>
    <figcaption>
      <h3 dir="auto" title=${title}>${title}</h3>
      ${
        source &&
        html`<div class="block-tools">
          ${block.type !== "table" && html`<${IconButton} icon=${Table2} label=${gettext("Show as a table")} aria-pressed=${asTable} onClick=${() => setAsTable(!asTable)} />`}
          ${
            hasMenu
              ? html`<${Actions} ...${props} block=${block} original=${props.block} onSwitch=${switchTo} onAbout=${showAbout} />`
              : html`<${IconButton} icon=${Ellipsis} label=${gettext("Options")} aria-haspopup="menu" onClick=${() => setHasMenu(true)} />`
          }
        </div>`
      }
      ${reading && html`<button type="button" class="block-reading" dir="auto" aria-haspopup="dialog" title=${reading} onClick=${showAbout}>${reading}</button>`}
      ${block.verified && html`<${Badge} block=${block} />`}
    </figcaption>
    <div class="block-body" tabindex=${mayScroll ? 0 : null}>
      ${isEmpty ? html`<${Empty} icon=${Table2}>${gettext("No data")}<//>` : html`<${Body} ...${props} block=${block} open=${open} onOpen=${hasRowsBehind ? open : undefined} />`}
    </div>
    <${CutShort} block=${block} />
    ${block.notes?.map((note) => html`<p class="block-note" dir="auto">${note}</p>`)}
    ${props.children}
    ${dialog && html`<${dialog.Dialog} ...${props} ...${dialog} onClose=${() => setDialog(null)} />`}
  </figure>`;
}
