// Types only: nothing loads this file.

/**
 * @typedef {import("copilot/blocks/types.js").Block} Block
 * @typedef {import("copilot/blocks/types.js").Filter} Filter
 * @typedef {{widgetId: number, x: number, y: number, w: number, h: number}} Cell
 * @typedef {{id: number, title: string, type: string}} Summary
 *
 * @typedef {object} Dashboard
 * @property {number} id
 * @property {number} version
 * @property {string} title
 * @property {Cell[]} layout
 * @property {Summary[]} widgets
 * @property {Filter[]} filters
 * @property {boolean} isHome
 * @property {boolean} canEdit
 * @property {boolean} isShared
 * @property {string | null} owner
 *
 * @typedef {object} Result what a widget gave
 * @property {Block} [block]
 * @property {boolean} [mayRepeat] its SQL may be refused to a viewer, which only its owner is told
 * @property {string} [error] its code
 * @property {string} [message] of its error
 * @property {Record<string, any>} values the filters' values that it ran under
 * @property {boolean} [isStale] a newer one is on its way
 */

export {};
