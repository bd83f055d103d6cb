// Types only: nothing loads this file.

/**
 * @typedef {object} Hint
 * @property {string} [heading]
 * @property {boolean} [isKey]
 * @property {boolean} [isOwnKey] it names the row itself, not a related one
 * @property {boolean} [isPeriod]
 * @property {boolean} [isGroup] one of a query's `by` columns
 * @property {boolean} [hasKeys] the block's `keys` tell its rows apart
 * @property {string} [bucket] the period that each date starts
 * @property {string} [field] the one that it shows, as in "shop.customer.country"
 * @property {{unit?: string, format?: string}} [style] in place of the block's
 * @property {number} [places]
 * @property {string} [currencyColumn]
 * @property {string} [previousOf] the column that it gives for the earlier period
 * @property {Record<string, string>} [labels] of a field's choices
 * @property {string[]} [order] of those choices
 * @property {Record<string, string>} [links] by key
 *
 * @typedef {{label?: string, value?: string | string[], series?: string, max?: string, time?: string, detail?: string}} Mapping
 * @typedef {any[]} Row
 * @typedef {(row: Row, column: import("./format.js").Column) => void} Opener
 * @typedef {{column: string, field: string, value: any, label: string, start?: string, end?: string}} Picked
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
 * @property {string} [reading]
 * @property {Record<string, {label: string, description?: string, definition?: string}>} [metrics]
 * @property {Record<string, any>} [ran] the arguments that it ran with, where they are not the source's
 * @property {(any[] | "other")[]} [keys] each row's group
 * @property {Record<string, any>} [totals]
 * @property {boolean} [isDrilled] its rows are those behind another block's figure
 * @property {boolean} [verified] a person has checked its query against the question
 * @property {string} [verifiedBy]
 * @property {string} [verifiedAt]
 * @property {string[]} [notes]
 * @property {{table: string, filters: object}[]} [conditions] that filters put on its tables
 * @property {string} [notAdded] why it is not drawn as the stack or the donut that its spec asks for
 * @property {Record<string, Hint>} [hints]
 * @property {{type: string, map: Mapping}[]} [alternatives]
 * @property {string[]} [filteredBy]
 * @property {Record<string, string>} [filteredOn] by a filter's name, the field that it narrows
 * @property {string} [text] a callout's
 * @property {string} [tone] a callout's
 *
 * @typedef {object} Filter
 * @property {string} name
 * @property {"select" | "search" | "date_range"} type
 * @property {string} [label]
 * @property {string} [field]
 * @property {Record<string, string>} [widgetFields] by a widget's id, in place of `field`
 * @property {string} [column]
 * @property {any} [default]
 * @property {{value: any, label: string}[]} [choices]
 * @property {boolean} [truncated]
 * @property {boolean} [isPending] its choices are being read
 * @property {string} [error]
 *
 * @typedef {object} BlockProps
 * @property {Block} block
 * @property {import("copilot/lib/api.js").Api} api
 * @property {any} [children] notes at its foot
 * @property {Opener} [open] shows what is behind a figure, and what it can filter
 * @property {Opener} [onOpen] the same, given only where there is something to show
 * @property {(picks: Picked[]) => import("copilot/ui/menu.js").MenuItem[]} [onPick] what a clicked group can do
 * @property {boolean} [isPreview] it stands under the controls that explore it
 * @property {boolean} [fill] take the parent's height, as in a grid's cell
 * @property {{id: number}} [widget] the saved one that it shows
 * @property {Filter[]} [filters] with `values`, what the block was run under
 * @property {Record<string, any>} [values]
 * @property {import("copilot/ui/menu.js").MenuItem[]} [actions] in place of those that save it
 * @property {{label: string, Dialog: any}[] | false} [dialogs] more items for its menu
 */

export {};
