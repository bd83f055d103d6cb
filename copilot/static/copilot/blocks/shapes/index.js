// The blocks that are plain HTML or SVG, so that their text can be read, found and copied.

import { html } from "copilot/vendor/preact.js";
import { openerOf } from "../picks.js";
import { Heatmap } from "./heatmap.js";
import { Kpis } from "./kpis.js";
import { Funnel, Gauge, Progress } from "./meters.js";
import { Detail, List, Timeline } from "./records.js";

/** @type {Record<string, (props: import("../types.js").BlockProps) => any>} */
const SHAPES = {
  list: List,
  detail: Detail,
  timeline: Timeline,
  gauge: Gauge,
  funnel: Funnel,
  progress: Progress,
  heatmap: Heatmap,
};

/** @param {import("../types.js").BlockProps} props */
export function Shape(props) {
  const onOpen = openerOf(props);
  if (props.block.type === "kpis") return html`<${Kpis} ...${props} onOpen=${onOpen} />`;
  return html`<div class="block-scroll" tabindex="0" role="group" aria-label=${props.block.title || null}>
    <${SHAPES[props.block.type]} ...${props} onOpen=${onOpen} />
  </div>`;
}
