// Types only: nothing loads this file.

/**
 * @typedef {object} Hint
 * @property {string} [heading]
 * @property {boolean} [isKey]
 * @property {boolean} [isOwnKey] it names the row itself, not a related one
 * @property {boolean} [isPeriod]
 * @property {Record<string, string>} [labels] of a field's choices
 * @property {Record<string, string>} [links] by key
 *
 * @typedef {{label?: string, value?: string | string[], series?: string, max?: string, time?: string, detail?: string}} Mapping
 * @typedef {any[]} Row
 *
 * @typedef {object} Block
 * @property {string} id
 * @property {string} type
 * @property {string} title
 * @property {{tool: string, args: Record<string, any>}} source
 * @property {Mapping} map
 * @property {{unit?: string, format?: string, stacked?: boolean, horizontal?: boolean}} style
 * @property {string[]} columns
 * @property {string[]} types
 * @property {Row[]} rows
 * @property {boolean} truncated
 * @property {number} [total]
 * @property {Record<string, Hint>} [hints]
 * @property {{type: string, map: Mapping}[]} [alternatives]
 * @property {string[]} [filteredBy]
 * @property {string} [text] a callout's
 * @property {string} [tone] a callout's
 *
 * @typedef {object} Filter
 * @property {string} name
 * @property {"select" | "search" | "date_range"} type
 * @property {string} [label]
 * @property {string} [column]
 * @property {any} [default]
 * @property {{value: any, label: string}[]} [choices]
 * @property {boolean} [truncated]
 * @property {string} [error]
 *
 * @typedef {object} BlockProps
 * @property {Block} block
 * @property {import("copilot/lib/api.js").Api} api
 * @property {any} [children] notes at its foot
 * @property {boolean} [fill] take the parent's height, as in a grid's cell
 * @property {Filter[]} [filters] with `values`, what the block was run under
 * @property {Record<string, any>} [values]
 * @property {import("copilot/ui/menu.js").MenuItem[]} [actions] in place of those that save it
 */

export {};
