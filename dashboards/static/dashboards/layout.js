// Moving and resizing in steps, for the keyboard and the menu. Cells rise to fill any gap.

/** @typedef {import("./types.js").Cell} Cell @typedef {Partial<Omit<Cell, "widgetId">>} Step */

export const COLUMNS = 12;
export const LIMITS = { minW: 2, minH: 2, maxH: 24 };

/** @param {Cell[]} layout */
export const inReadingOrder = (layout) => layout.toSorted((a, b) => a.y - b.y || a.x - b.x);

/** @type {(a: Cell, b: Cell) => boolean} */
const shareColumns = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w;
/** @type {(a: Cell, b: Cell) => boolean} */
const shareRows = (a, b) => a.y < b.y + b.h && b.y < a.y + a.h;
/** @type {(least: number, value: number, most: number) => number} */
const clamp = (least, value, most) => Math.max(least, Math.min(value, most));

/** @param {Cell[]} layout */
export function settled(layout) {
  /** @type {Cell[]} */
  const placed = [];
  for (const cell of inReadingOrder(layout)) {
    const above = placed.filter((other) => shareColumns(cell, other));
    placed.push({ ...cell, y: Math.max(0, ...above.map(({ y, h }) => y + h)) });
  }
  return placed;
}

/**
 * What was done to a layout, as a function that does the same to a later one.
 * @param {Cell[]} before @param {Cell[]} after @returns {(layout: Cell[]) => Cell[]}
 */
export function difference(before, after) {
  /** @type {(layout: Cell[], cell: Cell) => Cell | undefined} */
  const find = (layout, cell) => layout.find(({ widgetId }) => widgetId === cell.widgetId);
  const place = (/** @type {Cell} */ { x, y, w, h }) => [x, y, w, h].join();
  return (layout) =>
    layout.flatMap((cell) => {
      const [old, next] = [find(before, cell), find(after, cell)];
      if (!old) return cell;
      if (!next) return [];
      return place(next) === place(old) ? cell : next;
    });
}

/** A cell that meets another changes places with it. @param {Cell[]} layout @param {number} id @param {Step} step */
export function stepped(layout, id, { x = 0, y = 0, w = 0, h = 0 }) {
  const cells = settled(layout);
  const cell = /** @type {Cell} */ (cells.find(({ widgetId }) => widgetId === id));
  const others = cells.filter((other) => other !== cell);
  if (x) moveAcross(cell, others, x);
  if (w) {
    cell.w = clamp(LIMITS.minW, cell.w + w, COLUMNS);
    cell.x = Math.min(cell.x, COLUMNS - cell.w);
  }
  if (h) cell.h = clamp(LIMITS.minH, cell.h + h, LIMITS.maxH);
  // Half a row decides the order in which the cells settle.
  const inLine = others.filter((other) => shareColumns(cell, other));
  if (y > 0) cell.y = (inLine.find((other) => other.y > cell.y) ?? cell).y + 0.5;
  else if (y < 0) cell.y = (inLine.findLast((other) => other.y < cell.y) ?? cell).y - 0.5;
  else cell.y -= 0.5;
  return settled(cells);
}

/** @param {Cell} cell @param {Cell[]} others @param {number} direction */
function moveAcross(cell, others, direction) {
  const next = { ...cell, x: clamp(0, cell.x + direction, COLUMNS - cell.w) };
  const met = others.find((other) => shareColumns(next, other) && shareRows(next, other));
  if (met) met.x -= direction * cell.w;
  cell.x = met ? cell.x + direction * met.w : next.x;
}
