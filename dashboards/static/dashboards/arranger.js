// Dragging and resizing with a pointer. Gridstack owns the cells, and Preact their contents.

import { GridStack } from "copilot/vendor/gridstack.js";
import { html, render, useLayoutEffect, useRef } from "copilot/vendor/preact.js";
import { COLUMNS, LIMITS, settled } from "./layout.js";

/** @typedef {import("./types.js").Cell} Cell */

/** @param {{layout: Cell[], contentOf: (widgetId: number) => any, onChange: (layout: Cell[]) => void}} props */
export function Arranger({ layout, contentOf, onChange }) {
  const holder = useRef(/** @type {any} */ (null));
  const grid = useRef(/** @type {any} */ (null));
  const report = useRef(onChange);
  report.current = onChange;

  useLayoutEffect(() => {
    const style = getComputedStyle(holder.current);
    const [row, gap] = ["--row", "--gap"].map((name) => parseFloat(style.getPropertyValue(name)));
    const options = { column: COLUMNS, cellHeight: row + gap, margin: gap / 2 };
    grid.current = GridStack.init({ ...options, alwaysShowResizeHandle: true }, holder.current);
    // Its cells have their last places only after these events.
    grid.current.on("dragstop resizestop", () =>
      queueMicrotask(() => report.current(grid.current.engine.nodes.map(asCell))),
    );
    return () => {
      for (const node of grid.current.engine.nodes) render(null, bodyOf(node));
      grid.current.destroy(false);
    };
  }, []);

  useLayoutEffect(() => {
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const items = settled(layout).map(({ widgetId, ...place }) => ({
      id: `${widgetId}`,
      ...place,
      ...LIMITS,
    }));
    for (const node of grid.current.engine.nodes)
      if (!items.some(({ id }) => id === node.id)) render(null, bodyOf(node));
    grid.current.load(items);
    focused.focus(); // gridstack keeps the elements in reading order, and a moved one loses focus
  }, [JSON.stringify(layout)]);

  useLayoutEffect(() => {
    for (const node of grid.current.engine.nodes) render(contentOf(Number(node.id)), bodyOf(node));
  });

  return html`<div class="board-arranger"><div ref=${holder} class="grid-stack" /></div>`;
}

/** @param {any} node */
const bodyOf = (node) => node.el.querySelector(".grid-stack-item-content");

/** @param {any} node @returns {Cell} */
const asCell = ({ id, x, y, w, h }) => ({ widgetId: Number(id), x, y, w, h });
