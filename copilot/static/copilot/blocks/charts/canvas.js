// A canvas that follows the page's theme, and what all charts share.

import { gettext, interpolate } from "copilot/lib/i18n.js";
import { Chart } from "copilot/vendor/chart.js";
import { html, useEffect, useRef } from "copilot/vendor/preact.js";
import { locale } from "../format.js";

/** @typedef {ReturnType<typeof readTheme>} Theme */

export const COLORS = 8;
// Lines and points differ in shape too, for readers who cannot tell their colours apart.
export const MARKS = ["circle", "rect", "triangle", "rectRot"];

/** @param {{title: string, height?: number, draw: (theme: Theme) => any, inputs: unknown[]}} props */
export function Canvas({ title, height, draw, inputs }) {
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
  return html`<div class="block-canvas" style=${height ? { "--height": `${height}px`, "--least": `${height}px` } : null}>
    <div><canvas ref=${canvas} role="img" aria-label=${interpolate(label, { title })} /></div>
  </div>`;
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

/** @param {Theme} theme @param {(value: any) => string} write @param {boolean} isWhole */
export function numberAxis(theme, write, isWhole) {
  return {
    type: "linear",
    border: { display: false },
    grid: {
      color: (/** @type {any} */ { tick }) => (tick?.value === 0 ? theme.strong : theme.border),
      drawTicks: false,
    },
    ticks: {
      callback: write,
      maxTicksLimit: 7,
      maxRotation: 0,
      padding: 8,
      precision: isWhole ? 0 : undefined,
    },
  };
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
