// A canvas that follows the page's theme, and what all charts share.

import { gettext, interpolate } from "copilot/lib/i18n.js";
import { Chart } from "copilot/vendor/chart.js";
import { html, useEffect, useRef, useState } from "copilot/vendor/preact.js";
import { locale } from "../format.js";

/** @typedef {ReturnType<typeof readTheme>} Theme */

export const COLORS = 8;
// Lines and points differ in shape too, for readers who cannot tell their colours apart.
export const MARKS = ["circle", "rect", "triangle", "rectRot"];

/** @type {Record<string, number>} */
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -1e9, End: 1e9 };

/**
 * @typedef {object} Mark a bar, a point or a slice that stands for one figure
 * @property {number} datasetIndex
 * @property {number} index
 * @property {string} name
 * @property {import("../types.js").Row} row
 * @property {import("../format.js").Column} column
 * @typedef {{marks: Mark[], onOpen?: import("../types.js").Opener}} Openable
 */

/** @param {Openable & {title: string, height?: number, least?: number, draw: (theme: Theme) => any, inputs: unknown[]}} props */
export function Canvas({ title, height, least, draw, inputs, marks, onOpen }) {
  const canvas = useRef(/** @type {any} */ (null));
  useEffect(() => {
    /** @type {Chart | undefined} */
    let chart;
    function paint() {
      chart?.destroy();
      const theme = readTheme(canvas.current);
      Chart.defaults.font.family = theme.font;
      Chart.defaults.color = theme.muted;
      const { options, tooltip, ...config } = draw(theme);
      const plugins = {
        legend: { display: false },
        tooltip: { ...tooltipLook(theme), ...tooltip },
      };
      const shared = { locale, animation: false, maintainAspectRatio: false, plugins };
      chart = new Chart(canvas.current, { ...config, options: { ...shared, ...options } });
    }
    paint();
    const listening = new AbortController();
    addEventListener("themechange", paint, listening);
    for (const event of ["beforeprint", "afterprint"])
      addEventListener(event, () => chart?.resize(), listening);
    return () => {
      listening.abort();
      chart?.destroy();
    };
  }, inputs);
  const label = gettext("Chart: %(title)s. “Show as a table” gives its figures.");

  /** @param {MouseEvent} event */
  function open(event) {
    const mark = onOpen && markAt(event, marks);
    if (mark) onOpen(mark.row, mark.column);
  }

  /** @param {MouseEvent} event */
  function point(event) {
    canvas.current.style.cursor = onOpen && markAt(event, marks) ? "pointer" : "";
  }

  return html`<div class="block-canvas" style=${height ? { "--height": `${height}px`, "--least": `${least}px` } : null}>
    <div><canvas ref=${canvas} role="img" aria-label=${interpolate(label, { title })} onClick=${open} onMouseMove=${point} /></div>
    ${onOpen && marks.length > 0 && html`<${Cursor} canvas=${canvas} marks=${marks} onOpen=${onOpen} />`}
  </div>`;
}

/** The one under the pointer, or else the nearest in its category, since a bar may be tiny.
 * @param {any} event @param {Mark[]} marks */
function markAt(event, marks) {
  /** @type {any} */
  const chart = Chart.getChart(event.target);
  if (!chart) return undefined;
  const [under] = chart.getElementsAtEventForMode(event, "nearest", { intersect: true }, true);
  const { mode, axis } = chart.options.interaction;
  const beside =
    mode === "index" ? chart.getElementsAtEventForMode(event, mode, { axis }, true) : [];
  const distance = (/** @type {any} */ { element }) =>
    Math.hypot(element.x - event.offsetX, element.y - event.offsetY);
  const hit =
    under ??
    beside.sort((/** @type {any} */ a, /** @type {any} */ b) => distance(a) - distance(b))[0];
  return marks.find(
    ({ datasetIndex, index }) => datasetIndex === hit?.datasetIndex && index === hit.index,
  );
}

/** One stop for Tab. The arrow keys move it from mark to mark, and Enter opens that one.
 * @param {Openable & {canvas: {current: HTMLCanvasElement}}} props */
function Cursor({ canvas, marks, onOpen }) {
  const [wanted, setWanted] = useState(0);
  const at = Math.min(wanted, marks.length - 1);
  const { name, row, column } = marks[at];

  /** @param {Mark[]} active */
  function highlight(active) {
    const chart = Chart.getChart(canvas.current);
    chart?.setActiveElements(active);
    chart?.tooltip?.setActiveElements(active, { x: 0, y: 0 });
    chart?.update();
  }

  /** @param {KeyboardEvent} event */
  function move(event) {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    const next = Math.min(Math.max(at + STEPS[event.key], 0), marks.length - 1);
    setWanted(next);
    highlight([marks[next]]);
  }

  return html`<button type="button" class="block-cursor" aria-haspopup="dialog"
    aria-description=${gettext("The arrow keys choose another figure.")}
    onKeyDown=${move} onFocus=${() => highlight([marks[at]])} onBlur=${() => highlight([])}
    onClick=${() => onOpen?.(row, column)}>
    <span class="visually-hidden" aria-live="polite">${name}: ${column.text(row)}</span>
  </button>`;
}

/** @param {{names: string[], hasMarks?: boolean}} props */
export function Legend({ names, hasMarks }) {
  if (names.length < 2) return null;
  return html`<ul class="block-legend">
    ${names.map((name, at) => html`<li title=${name}><${Swatch} at=${at} mark=${hasMarks && MARKS[at % MARKS.length]} /><span class="truncate">${name}</span></li>`)}
  </ul>`;
}

/** @param {{at: number, mark?: string | false}} props */
export function Swatch({ at, mark }) {
  return html`<i class="block-swatch ${mark || ""}" style=${{ background: `var(--copilot-chart-${at + 1})` }} />`;
}

/** @param {string} text @param {number} length */
export function shorten(text, length) {
  const letters = [...text];
  return letters.length > length
    ? `${letters
        .slice(0, length - 1)
        .join("")
        .trimEnd()}…`
    : text;
}

/** @param {Theme} theme @param {(value: any) => string} write @param {boolean} isWhole @param {number} [stepSize] */
export function numberAxis(theme, write, isWhole, stepSize) {
  return {
    type: "linear",
    border: { display: false },
    grid: {
      color: (/** @type {any} */ { tick }) => (tick?.value === 0 ? theme.strong : theme.border),
      drawTicks: false,
    },
    ticks: {
      callback: (/** @type {number} */ value) => write(value),
      stepSize,
      maxTicksLimit: 7,
      maxRotation: 0,
      padding: 8,
      precision: isWhole ? 0 : undefined,
    },
  };
}

/** Lengths of time are marked in whole days, hours or minutes.
 * @param {import("../format.js").Column} column @param {(number | null)[]} cells */
export function stepFor({ isDuration }, cells) {
  const peak = Math.max(...cells.map(Number).map(Math.abs));
  return isDuration ? [86_400, 3600, 900, 60].find((step) => peak >= 3 * step) : undefined;
}

/** @param {Element} element */
function readTheme(element) {
  const style = getComputedStyle(element);
  const read = (/** @type {string} */ name) => style.getPropertyValue(`--copilot-${name}`).trim();
  return {
    colors: Array.from({ length: COLORS }, (_, at) => read(`chart-${at + 1}`)),
    font: read("font"),
    text: read("text"),
    muted: read("muted"),
    border: read("border"),
    strong: read("border-strong"),
    surface: read("surface"),
  };
}

/** @param {Theme} theme */
function tooltipLook({ text, surface }) {
  const colors = { backgroundColor: text, titleColor: surface, bodyColor: surface };
  return { ...colors, padding: 10, cornerRadius: 8, boxPadding: 4, usePointStyle: true };
}
