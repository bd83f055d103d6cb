// Bars, lines and areas.

import { gettext, interpolate } from "copilot/lib/i18n.js";
import { html } from "copilot/vendor/preact.js";
import { columnOf, numbers } from "../format.js";
import { brief, byValue, Omitted, pivot, scaleOf } from "../layout.js";
import { Canvas, COLORS, Legend, MARKS, numberAxis, shorten, stepFor } from "./canvas.js";

/** @typedef {import("../layout.js").Series} Series @typedef {import("./canvas.js").Theme} Theme */
/** @typedef {ReturnType<typeof plan>} Plan */

const MAX_BARS = 30;
// A series this many times smaller than another would lie flat on their common axis.
const DWARFED = 20;
// In a cell of fixed height, sideways bars shrink to this share of their room before they scroll.
const TIGHTEST = 0.55;
// In pixels: the type of the values at the bars' ends, and their distance from a sideways bar.
const END_SIZE = 11;
const END_GAP = 6;

const ruler = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d")
);

/** @param {import("../types.js").BlockProps} props */
export function Axes({ block, onOpen }) {
  const chart = plan(block);
  const { series, labels, all, isSideways, isStacked } = chart;
  const second = gettext("%(name)s (second axis)");
  const names = series.map(({ name, isApart }) => (isApart ? interpolate(second, { name }) : name));
  const band = isStacked ? 28 : 16 + 12 * series.length;
  const heightFor = (/** @type {number} */ each) =>
    labels.length * each + (series.length > 1 ? 44 : 8);
  const heights = isSideways ? { height: heightFor(band), least: heightFor(band * TIGHTEST) } : {};
  const marks = labels.flatMap((label, index) =>
    series.flatMap(({ name, column, rows }, datasetIndex) => {
      const row = rows[index];
      if (!row || row[column.at] == null) return [];
      return { datasetIndex, index, row, column, name: `${label}, ${name}` };
    }),
  );
  return html`<${Legend} names=${names} hasMarks=${!chart.isBar} />
    <${Canvas} title=${block.title} ...${heights} marks=${marks} onOpen=${onOpen}
      draw=${(/** @type {Theme} */ theme) => configure(chart, theme)} inputs=${[block.rows, block.type]} />
    <${Omitted} shown=${labels.length} all=${all.labels.length} />
    <${Omitted} shown=${series.length} all=${all.series.length} />`;
}

/** @param {import("../types.js").Block} block */
function plan(block) {
  const isBar = block.type === "bar";
  const label = columnOf(block, block.map.label);
  const { isPeriod } = label;
  const isTimed = isPeriod && (!isBar || (label.isGroup && block.map.series));
  const all = pivot(block, isTimed ? block.rows.toSorted(byValue(label)) : block.rows);
  const isCrowded = all.labels.length > 8 || all.labels.join("").length > 36;
  const isSideways = isBar && (block.style.horizontal ?? (isCrowded && !isPeriod));
  const labels = isBar && (isSideways || !isPeriod) ? all.labels.slice(0, MAX_BARS) : all.labels;
  const isStacked = block.type !== "line" && !block.notAdded && (block.style.stacked ?? false);

  const peak = (/** @type {Series} */ { cells }) => Math.max(...cells.map(Number).map(Math.abs));
  const largest = all.series.toSorted((a, b) => peak(b) - peak(a)).slice(0, COLORS);
  const mayPart = !isStacked && !block.map.series;
  // A figure and its earlier self share an axis, or the change could not be seen.
  const lead = (/** @type {Series} */ each) =>
    largest.find(({ column }) => column.name === each.column.previousOf) ?? each;
  const isUnlike = (/** @type {Series} */ each) => scalesOf(each) !== scalesOf(largest[0]);
  const isDwarfed = (/** @type {Series} */ each) =>
    peak(each) > 0 && peak(each) * DWARFED < peak(lead(largest[0]));
  const goesApart = largest.some(isUnlike) ? isUnlike : isDwarfed;
  const series = all.series
    .filter((each) => largest.includes(each))
    .map((each) => ({
      ...each,
      cells: each.cells.slice(0, labels.length),
      isApart: mayPart && goesApart(lead(each)),
    }));
  return { type: block.type, all, labels, series, isBar, isSideways, isStacked };
}

/** The units that its figures are in, of which amounts of money can have several. @param {Series[]} series */
function scalesIn(series) {
  const scales = series.flatMap(({ column, rows }) =>
    rows.flatMap((row) => (row ? scaleOf(column, row) : [])),
  );
  return [...new Set(scales)];
}

/** @param {Series} series */
const scalesOf = (series) => scalesIn([series]).join();

/** @param {Plan} chart @param {Theme} theme */
function configure(chart, theme) {
  const { labels, series, isBar, isSideways, isStacked } = chart;
  const [along, across] = isSideways ? ["y", "x"] : ["x", "y"];
  const isLabelled = isBar && series.length === 1;
  const ends = isLabelled ? endTexts(series[0]) : [];
  // The values have their whole width, since a clipped "mil" would read as "mi".
  const right = isSideways ? widest(ends, `${END_SIZE}px ${theme.font}`) + END_GAP + 2 : 0;

  /** @param {boolean} isApart */
  function amounts(isApart) {
    const own = series.filter((each) => each.isApart === isApart);
    const isWhole = own.every(({ cells }) => cells.every((cell) => Number.isInteger(Number(cell))));
    const [{ column, sample }] = own;
    const write = brief(column, 4);
    // An axis that figures in different units share can name none of them.
    const axis =
      scalesIn(own).length > 1
        ? numberAxis(theme, numbers({ notation: "compact", maximumSignificantDigits: 4 }), isWhole)
        : numberAxis(
            theme,
            (value) => write(value, sample),
            isWhole,
            stepFor(
              column,
              own.flatMap(({ cells }) => cells),
            ),
          );
    // Sideways bars always have their values beside them, and need the room more than a scale.
    const bare = isLabelled && isSideways && { display: false, bounds: "data" };
    return { ...axis, axis: across, stacked: isStacked, beginAtZero: true, ...bare };
  }

  /** @type {Record<string, object>} */
  const scales = { [along]: categoryAxis(chart, theme, right), [across]: amounts(false) };
  if (series.some(({ isApart }) => isApart))
    scales.apart = {
      ...amounts(true),
      position: isSideways ? "top" : "right",
      grid: { display: false },
    };

  const datasets = series.map(({ name, cells, isApart }, at) => ({
    label: name,
    data: cells,
    [`${across}AxisID`]: isApart ? "apart" : across,
    ...(isBar ? barLook(theme.colors[at], isStacked) : lineLook(chart, theme.colors[at], at)),
  }));
  return {
    type: isBar ? "bar" : "line",
    data: { labels, datasets },
    plugins: [keepTicksApart, ...(isLabelled ? [endLabels(ends, isSideways, theme)] : [])],
    options: {
      indexAxis: along,
      scales,
      interaction: { mode: "index", axis: along, intersect: false },
      layout: { padding: !isLabelled ? 4 : isSideways ? { right } : { top: 20 } },
    },
    tooltip: {
      filter: (/** @type {any} */ { raw }) => raw !== null,
      callbacks: {
        title: (/** @type {any[]} */ [item]) => shorten(item?.label ?? "", 48),
        label(/** @type {any} */ { datasetIndex, dataIndex }) {
          const { name, column, rows } = series[datasetIndex];
          return `${shorten(name, 28)}: ${column.text(rows[dataIndex] ?? [])}`;
        },
      },
    },
  };
}

/** @param {Plan} chart @param {Theme} theme @param {number} padding what the values take of the width */
function categoryAxis({ labels, all, isBar, isSideways, isStacked }, theme, padding) {
  // A reader can tell which month an unnamed bar is, but not which customer.
  const namesEach = isSideways || (isBar && !all.label.isPeriod);
  /** @this {any} @param {number} at */
  function callback(at) {
    const { width, options } = this.chart;
    // Chart.js gives an axis at most half of the width, and spends 11 pixels of that on a margin.
    const room = isSideways ? Math.min(width * 0.4, (width - padding) / 2 - 12) : 130;
    if (all.label.isPeriod) return labels[at];
    return fitted(labels[at], room, `${options.font.size}px ${theme.font}`);
  }
  const maxRotation = namesEach && !isSideways ? 60 : 0;
  return {
    type: "category",
    stacked: isStacked,
    offset: isBar || labels.length === 1,
    border: { display: false },
    grid: { display: false },
    ticks: { callback, maxRotation, autoSkip: !namesEach, autoSkipPadding: 16 },
  };
}

/**
 * Shortened by its measured width, since Chart.js cuts the start off a label that is too wide.
 * @param {string} text @param {number} room @param {string} font
 */
function fitted(text, room, font) {
  let length = Math.floor(room / 6);
  while (length > 2 && widest([shorten(text, length)], font) > room) length -= 1;
  return shorten(text, length);
}

/** @param {string[]} texts @param {string} font */
function widest(texts, font) {
  ruler.font = font;
  return Math.max(0, ...texts.map((text) => ruler.measureText(text).width));
}

// Chart.js only estimates how many labels fit under a line, and can leave them overlapping.
const keepTicksApart = {
  id: "keepTicksApart",
  afterLayout(/** @type {any} */ { scales: { x }, options: { font } }) {
    const { type, ticks, options } = x;
    if (type !== "category" || !options.ticks.autoSkip || ticks.length < 2) return;
    const labels = ticks.map((/** @type {any} */ { label }) => label);
    const needed = widest(labels, `${font.size}px ${font.family}`) + 6;
    const every = Math.ceil(needed / (x.getPixelForTick(1) - x.getPixelForTick(0)));
    if (every > 1)
      x.ticks = ticks.filter((/** @type {any} */ _, /** @type {number} */ at) => at % every === 0);
  },
};

/** @param {string} color @param {boolean} isStacked */
function barLook(color, isStacked) {
  const widths = { maxBarThickness: 56, categoryPercentage: 0.76, barPercentage: 0.94 };
  return { ...widths, backgroundColor: color, borderRadius: isStacked ? 0 : 3 };
}

/** @param {Plan} chart @param {string} color @param {number} at */
function lineLook({ type, labels, isStacked }, color, at) {
  const tint = `color-mix(in srgb, ${color} ${isStacked ? 45 : 16}%, transparent)`;
  const isGap = (/** @type {any} */ { p0, p1 }) => p0.skip || p1.skip;
  return {
    borderColor: color,
    borderWidth: 2,
    backgroundColor: color,
    pointStyle: MARKS[at % MARKS.length],
    pointRadius: labels.length > 40 ? 0 : labels.length > 12 ? 2.5 : 4,
    pointHoverRadius: 5,
    // Dashes bridge a period that has no value, which is not the same as zero.
    spanGaps: true,
    segment: { borderDash: (/** @type {any} */ piece) => (isGap(piece) ? [3, 4] : undefined) },
    fill: type === "area" && { target: isStacked ? "stack" : "origin", above: tint, below: tint },
  };
}

/** @param {Series} series */
function endTexts({ column, cells, rows }) {
  const write = brief(column);
  return cells.map((cell, at) => (cell == null ? "" : write(cell, rows[at])));
}

/** Writes each bar's value at its end, if all of them fit.
 * @param {string[]} texts @param {boolean} isSideways @param {Theme} theme */
function endLabels(texts, isSideways, theme) {
  return {
    id: "endLabels",
    afterDatasetsDraw(/** @type {any} */ chart) {
      const { ctx, chartArea } = chart;
      ctx.save();
      ctx.font = `${END_SIZE}px ${theme.font}`;
      ctx.fillStyle = theme.text;
      ctx.textAlign = isSideways ? "left" : "center";
      ctx.textBaseline = isSideways ? "middle" : "bottom";
      const fits = (/** @type {string} */ text) =>
        ctx.measureText(text).width + 4 < chartArea.width / texts.length;
      if (isSideways || texts.every(fits)) {
        // A bar below zero has its value on the free side of the zero line.
        for (const [at, { x, y, base }] of chart.getDatasetMeta(0).data.entries()) {
          if (isSideways) ctx.fillText(texts[at], Math.max(x, base) + END_GAP, y);
          else ctx.fillText(texts[at], x, Math.min(y, base) - 3);
        }
      }
      ctx.restore();
    },
  };
}
