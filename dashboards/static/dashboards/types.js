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
 * @typedef {{every: string, at: string, weekday?: number, day?: number}} Schedule
 * @typedef {{op: string, column?: string, value?: string}} Condition
 *
 * @typedef {object} Subscription
 * @property {number} id
 * @property {string} title
 * @property {number | null} dashboardId
 * @property {number | null} widgetId
 * @property {Schedule} schedule
 * @property {string} timeZone
 * @property {Condition} [condition]
 * @property {{schedule: string, next: string, condition?: string}} words
 * @property {string} owner
 * @property {boolean} canEdit
 * @property {(number | string)[]} users
 * @property {(number | string)[]} groups
 * @property {string} state whether this user gets it
 * @property {{outcome: string, label: string, count: number, at: string}[]} outcomes
 * @property {string[]} [warnings]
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
