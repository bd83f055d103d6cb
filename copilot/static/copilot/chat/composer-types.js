// The composer's types, in a file that no browser loads.

/**
 * @typedef {{focus: () => void, fill: (text: string, attachments: string[]) => void}} ComposerHandle
 * @typedef {{message: string, options: {value: string, label: string}[], answer: (value: string) => void}} Question
 * @typedef {{id?: string, name?: string, isFile?: boolean, prompt?: string, question?: Question}} Upload without an id while it is on its way; `prompt` is asked if nothing is typed
 * @typedef {object} ComposerProps
 * @property {{current: ComposerHandle}} handle
 * @property {import("./conversation.js").Conversation} conversation
 * @property {any} [about]
 * @property {Record<string, any>} [memory] what the page kept of the last page's composer
 */

export {};
