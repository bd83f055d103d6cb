// A card's types, in a file that no browser loads.

/**
 * @typedef {{k: string, v: any, label: string, type: string, before?: any, choices?: any[], editable: boolean,
 *   isMasked?: boolean, currencyField?: string}} CardField
 * @typedef {{row: number, title: string, name?: string, action?: string, fields: CardField[], effects: string[],
 *   problem?: string, isLeftAlone?: boolean}} Item
 * @typedef {{name?: string, currency: string, before?: any, after?: any}} Amounts
 * @typedef {{label: string, changed: number, emptied: number, totals: Amounts[], largest: Amounts[]}} FieldSummary
 * @typedef {{total: number, count: number, invalid: number[], skipped: number[], fields: FieldSummary[],
 *   withEffects: number, alsoDeletes: {label: string, count: number}[]}} Summary
 * @typedef {object} Card
 * @property {string} id
 * @property {string} tool
 * @property {string} title
 * @property {boolean} danger
 * @property {string} status
 * @property {CardField[]} fields
 * @property {string[]} effects
 * @property {string} expiresAt
 * @property {Item[]} [items]
 * @property {Summary} [summary] if it has many rows
 * @property {number} [unchanged]
 * @property {number} [undoHours]
 * @property {string} [undoUntil]
 * @property {string} [undoCard]
 */

export {};
