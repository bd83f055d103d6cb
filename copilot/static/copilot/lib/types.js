// The types of the API client and of what a host tells its frame, in a file that no browser loads.

/**
 * @typedef {{type: string, data: any, seq: number}} StreamEvent
 * @typedef {{method?: string, query?: Record<string, any>, body?: object, signal?: AbortSignal}} Options
 */

/**
 * @typedef {object} HostState
 * @property {"light" | "dark"} [theme]
 * @property {Record<string, string>} [variables] the theme's variables that the host has set
 * @property {{url?: string, record?: {model: string, id: string}}} [context]
 * @property {Record<string, any>} [memory] what was last sent with "remember", in this tab
 * @property {string} [address] the open dashboard and its filters' values, from the host's fragment
 * @typedef {{token: string, expiresAt?: string}} Grant
 */

export {};
