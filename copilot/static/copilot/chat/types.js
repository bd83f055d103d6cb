// The chat's types, in a file that no browser loads.

/**
 * @typedef {{id: string, tool: string, label: string, params: any, ok?: boolean, ms?: number, result?: any}} Step
 * @typedef {{type: string, data: any}} Part "text", "steps", "pause", "block", "warning" or "error"
 * @typedef {{id: string, ok: boolean, status: string, message: string, errors?: Record<string, any>,
 *   done?: number, total?: number}} Outcome the last two are all that there is while many rows are written
 * @typedef {{label: string, prompt: string}} Chip
 * @typedef {object} Turn
 * @property {string} message empty for the decision on a card
 * @property {string[]} attachments
 * @property {Part[]} parts
 * @property {boolean} [done]
 * @property {string} [turnId]
 * @property {Chip[]} [follow]
 * @property {Outcome} [outcome]
 * @property {"up" | "down"} [rating]
 * @property {{status: string, question: string}} [review]
 * @property {object} [unsent] the request, until the server has taken it
 */

/**
 * What any part of the page may ask of the whole.
 * @typedef {object} Chat
 * @property {import("./conversation.js").Conversation} conversation
 * @property {(prompt: string) => void} ask
 * @property {(id?: string, prompt?: string) => void} open a conversation; without an id, a new one
 * @property {(name: string) => void} show a sheet; "" for none
 * @property {(text: string, attachments: string[]) => void} edit puts a message in the composer
 * @property {() => void} refresh after a change of title or settings
 */

/**
 * @typedef {object} TurnProps
 * @property {Turn} turn
 * @property {Chat} chat
 * @property {Record<string, Outcome>} outcomes by card
 * @property {string} status the conversation's
 * @property {boolean} isLast
 * @property {boolean} isLastQuestion
 */

export {};
