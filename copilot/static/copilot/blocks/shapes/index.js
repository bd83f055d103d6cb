// The blocks that are plain HTML or SVG, so that their text can be read, found and copied.

import { html } from "copilot/vendor/preact.js";
import { Heatmap } from "./heatmap.js";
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
  return html`<div class="block-scroll" tabindex="0" role="group" aria-label=${props.block.title || null}>
    <${SHAPES[props.block.type]} ...${props} />
  </div>`;
}
