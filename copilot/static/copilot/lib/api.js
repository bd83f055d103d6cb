// The HTTP API, with a token that renews itself. Paths have no leading slash:
//   await api.get("embed/v1/conversations", { q: "overdue" })
//   for await (const event of api.events("embed/v1/chat", { body })) …
// Every failure is an `ApiError` whose message can be shown to the user.

import { createParser } from "copilot/vendor/eventsource.js";
import { config } from "./config.js";
import { requestToken } from "./host.js";
import { gettext, language } from "./i18n.js";

/** @import { Options, StreamEvent } from "./types.js" */

// Inside the server's own margin, so that it does renew when asked.
const RENEW_BEFORE_MS = 4 * 60_000;

export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export class ApiError extends Error {
  /** @param {string} code @param {string} message @param {number} [status] @param {any} [body] */
  constructor(code, message, status = 0, body = {}) {
    super(message);
    this.code = code;
    this.status = status;
    this.body = body;
  }
}

const offline = () =>
  new ApiError("offline", gettext("The connection was lost. Check your network and try again."));

const signedOut = () =>
  new ApiError("signed_out", gettext("You are signed out. Sign in again to continue."), 401);

export class Api {
  wording = "plain";
  /** @type {Partial<import("./types.js").Grant>} */
  #grant = {};
  /** @type {Promise<void> | null} */
  #renewal = null;

  /** @param {string} path @param {Record<string, any>} [query] */
  get = (path, query) => this.#json(path, { query });
  /** @param {string} path @param {object} [body] JSON, or a `FormData` */
  post = (path, body = {}) => this.#json(path, { method: "POST", body });
  /** @param {string} path @param {object} body */
  put = (path, body) => this.#json(path, { method: "PUT", body });
  /** @param {string} path @param {object} body */
  patch = (path, body) => this.#json(path, { method: "PATCH", body });
  /** @param {string} path */
  delete = (path) => this.#json(path, { method: "DELETE" });

  /**
   * A POST if there is a body. A stream that ends without `[DONE]` throws "offline".
   * @param {string} path @param {Options & {onOpen?: () => void}} [options]
   * @returns {AsyncGenerator<StreamEvent>}
   */
  async *events(path, options = {}) {
    const response = await this.fetch(path, { method: options.body ? "POST" : "GET", ...options });
    options.onOpen?.();
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    /** @type {string[]} */
    const frames = [];
    const parser = createParser({ onEvent: ({ data }) => frames.push(data) });
    let complete = false;
    while (reader) {
      const chunk = await reader.read().catch(() => null);
      if (!chunk || chunk.done) break;
      parser.feed(chunk.value);
      for (const frame of frames.splice(0)) {
        if (frame === "[DONE]") complete = true;
        else yield JSON.parse(frame);
      }
    }
    if (!complete) throw offline();
  }

  /** The raw response, for a download. @param {string} path @param {Options} [options] */
  async fetch(path, options = {}) {
    let response = await this.#send(path, options);
    if (response.status === 401) {
      // Nothing ran, so even a POST is safe to repeat.
      this.#grant = {};
      response = await this.#send(path, options);
    }
    if (response.ok) return response;
    if (response.status === 401) throw signedOut();
    const body = await response.json().catch(() => ({}));
    const message = body.message ?? gettext("The server had a problem. Try again in a moment.");
    throw new ApiError(body.error ?? "server_error", message, response.status, body);
  }

  /** @param {string} path @param {Options} options @returns {Promise<any>} */
  async #json(path, options) {
    const response = await this.fetch(path, options);
    return response.status === 204 ? null : response.json();
  }

  /** @param {string} path @param {Options} options */
  async #send(path, { method, query, body, signal }) {
    const url = new URL(config.root + path, location.href);
    for (const [name, value] of Object.entries({ timeZone, wording: this.wording, ...query })) {
      if (value != null) url.searchParams.set(name, value);
    }
    const isJson = body && !(body instanceof FormData);
    const headers = {
      Authorization: `Bearer ${await this.#token()}`,
      "Accept-Language": language,
      ...(isJson && { "Content-Type": "application/json" }),
    };
    const payload = isJson ? JSON.stringify(body) : /** @type {FormData} */ (body);
    return fetch(url, { method, headers, signal, body: payload }).catch(() => {
      throw offline();
    });
  }

  async #token() {
    const { token, expiresAt } = this.#grant;
    if (!token || Date.parse(expiresAt ?? "") - Date.now() < RENEW_BEFORE_MS) {
      this.#renewal ??= this.#renew().finally(() => {
        this.#renewal = null;
      });
      await this.#renewal;
    }
    return this.#grant.token;
  }

  async #renew() {
    /** @type {any} */
    const grant = await requestToken().catch(() => ({ error: "offline" }));
    if (grant.error === "offline") throw offline();
    if (!grant.token) throw grant.message ? new ApiError(grant.error, grant.message) : signedOut();
    this.#grant = grant;
  }
}

export const api = new Api();
