// One conversation: its turns, and the stream that feeds the last of them.

import { api, timeZone } from "copilot/lib/api.js";
import { tellHost } from "copilot/lib/host.js";
import { language } from "copilot/lib/i18n.js";
import { applyEvent, isChange } from "./turn-state.js";

/** @typedef {import("./types.js").Turn} Turn */

// How often a message is sent again, when an overloaded server has not taken it.
const MAX_RESENDS = 5;
const REJOIN_DELAYS_MS = [300, 1000, 2000, 4000, 8000, 15_000, 30_000];

// `randomUUID` is missing on plain HTTP.
const randomId = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

/** @param {any} entry of a transcript @returns {Turn} */
const restored = ({ events, ...turn }) =>
  events.reduce(applyEvent, { attachments: [], ...turn, parts: [] });

export class Conversation {
  /** @type {Turn[]} */
  turns = [];
  /** The cursor of the turns before these, if there are any. @type {string | null} */
  earlier = null;
  /** How many turns have been put in front since it was opened. */
  prepended = 0;
  title = "";
  /** @type {"idle" | "loading" | "answering" | "rejoining" | "stopping"} */
  status = "idle";
  /** Why it could not be loaded. @type {Error | undefined} */
  error;
  /** Called at most once a frame. */
  onChange = () => {};

  #seq = 0;
  #frame = 0;
  #closed = new AbortController();

  /** @param {() => object} pageContext @param {string} [id] */
  constructor(pageContext, id) {
    this.pageContext = pageContext;
    this.id = id ?? randomId();
    this.path = `embed/v1/conversations/${encodeURIComponent(this.id)}`;
    if (id) this.load();
  }

  get isBusy() {
    return this.status !== "idle";
  }

  /** Stop listening. A running turn carries on, and is there when the user comes back. */
  close() {
    this.#closed.abort();
  }

  load = async () => {
    this.#set({ status: "loading", error: undefined });
    try {
      const { title, transcript, next } = await api.get(this.path);
      for (const { events } of transcript) this.#seq = events.at(-1)?.seq ?? this.#seq;
      this.#set({ title, turns: transcript.map(restored), earlier: next, status: "idle" });
    } catch (/** @type {any} */ error) {
      // One that was deleted elsewhere simply starts again.
      if (error.status === 404) tellHost("remember", { conversationId: null });
      this.#set({ status: "idle", error: error.status === 404 ? undefined : error });
      return;
    }
    if (this.turns.some((turn) => !turn.done)) await this.#follow();
  };

  /** Put the page of turns before these in front of them. */
  loadEarlier = async () => {
    const cursor = this.earlier;
    if (!cursor) return;
    const { transcript, next } = await api.get(this.path, { cursor });
    if (this.earlier !== cursor) return; // another request has brought this page
    this.#set({
      turns: [...transcript.map(restored), ...this.turns],
      earlier: next,
      prepended: this.prepended + transcript.length,
    });
  };

  /** @param {string} message @param {string[]} [attachments] */
  send = (message, attachments = [], retry = false) =>
    this.#start(message, attachments, { message, attachments, retry, conversationId: this.id });

  /** @param {{id: string, approved: boolean, values?: object, skip?: number[]}} confirm */
  decide = (confirm) => this.#start("", [], { confirm });

  /** Ask the last question again. One that may never have arrived keeps its `requestId`. */
  retry = () => {
    const { message, attachments, unsent, turnId } = /** @type {Turn} */ (this.turns.at(-1));
    if (!unsent) return turnId ? this.send(message, attachments, true) : this.load();
    this.takeBack();
    return this.#start(message, attachments, unsent);
  };

  /** Remove the last turn, which the server did not take. */
  takeBack = () => this.#set({ turns: this.turns.slice(0, -1) });

  stop = async () => {
    this.#set({ status: "stopping" });
    if (this.turns.at(-1)?.unsent) return; // there is nothing to stop until `#accepted`
    await api.post(`${this.path}/stop`).catch(() => {
      if (this.status === "stopping") this.#set({ status: "answering" });
    });
  };

  /** @param {string} message @param {string[]} attachments @param {object} request */
  async #start(message, attachments, request) {
    if (this.isBusy) return;
    const context = { ...this.pageContext(), timeZone, language };
    const unsent = { requestId: randomId(), context, ...request };
    this.#set({ turns: [...this.turns, { message, attachments, parts: [], unsent }] });
    await this.#follow(unsent);
  }

  /** Read a turn to its end, rejoining it whenever the connection drops. @param {object} [body] */
  async #follow(body) {
    const { signal } = this.#closed;
    this.#set({ status: "answering" });
    let refusals = 0;
    for (let failures = 0; !signal.aborted; body = this.turns.at(-1)?.unsent) {
      const seq = this.#seq;
      try {
        const options = { signal, onOpen: this.#accepted };
        const events = body
          ? api.events("embed/v1/chat", { ...options, body })
          : api.events(`${this.path}/events`, { ...options, query: { after: seq } });
        for await (const event of events) this.#receive(event);
        break;
      } catch (/** @type {any} */ error) {
        const turn = this.turns.at(-1);
        if (turn?.done) break;
        if (body && error.code === "overloaded" && refusals++ < MAX_RESENDS) {
          // At a random moment, so that those who were refused together do not return together.
          const seconds = error.body.retryAfter * (1 + Math.random() * refusals);
          await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
          if (this.status !== "stopping") continue;
        }
        if (this.#seq > seq) failures = 0;
        const delay = REJOIN_DELAYS_MS[failures++];
        if (turn?.unsent || !delay || !(error.code === "offline" || error.status >= 500)) {
          const data = { ...error.body, code: error.code, message: error.message };
          this.#updateLast((turn) => applyEvent(turn, { type: "error", data }));
          break;
        }
        this.#set({ status: "rejoining" });
        await new Promise((resolve) => setTimeout(resolve, delay));
      }
    }
    this.#updateLast((turn) => ({ ...turn, done: true }));
    this.#set({ status: "idle" });
  }

  #accepted = () => {
    this.#updateLast((turn) => ({ ...turn, unsent: undefined }));
    this.#set({ title: this.title || this.turns[0].message });
    // At once, since the user may leave the page before the next frame.
    tellHost("remember", { conversationId: this.id });
    if (this.status === "stopping") this.stop();
    else this.#set({ status: "answering" });
  };

  /** @param {import("copilot/lib/types.js").StreamEvent} event */
  #receive(event) {
    this.#seq = event.seq;
    this.#updateLast((turn) => applyEvent(turn, event));
    if (isChange(event)) tellHost("changed");
  }

  /** @param {(turn: Turn) => Turn} update */
  #updateLast(update) {
    this.#set({ turns: this.turns.with(-1, update(/** @type {Turn} */ (this.turns.at(-1)))) });
  }

  /** @param {Partial<Conversation>} changes */
  #set(changes) {
    Object.assign(this, changes);
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.onChange();
    });
  }
}
