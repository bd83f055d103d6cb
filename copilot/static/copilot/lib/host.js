// The page around this frame; host/frame.js is the other end. A page that is opened by itself
// has no host, and signs in with its own session.

import { config } from "./config.js";

/** @import { Grant, HostState } from "./types.js" */

const ANSWER_TIMEOUT_MS = 20_000;
const messages = new EventTarget();
let hostOrigin = "*"; // until it answers; the first message says nothing

export const isFramed = window.parent !== window;

window.addEventListener("message", ({ source, origin, data }) => {
  if (source !== window.parent || !isAllowed(origin) || !data?.copilot) return;
  hostOrigin = origin;
  messages.dispatchEvent(new CustomEvent(data.copilot, { detail: data }));
});

/** @param {string} origin */
function isAllowed(origin) {
  return origin === location.origin || config.parents.some((rule) => RegExp(rule).test(origin));
}

/** @param {string} type @param {object} [detail] */
export function tellHost(type, detail) {
  if (isFramed) window.parent.postMessage({ ...detail, copilot: type }, hostOrigin);
}

/** Returns the function that stops listening. @param {string} type @param {(detail: any) => void} listener */
export function onHost(type, listener) {
  const relay = (/** @type {any} */ event) => listener(event.detail);
  messages.addEventListener(type, relay);
  return () => messages.removeEventListener(type, relay);
}

/** @param {string} type @returns {Promise<any>} */
function askHost(type) {
  return new Promise((resolve, reject) => {
    const stop = onHost(type, (detail) => {
      stop();
      resolve(detail);
    });
    setTimeout(() => reject(new Error("The host page did not answer.")), ANSWER_TIMEOUT_MS);
    tellHost(type);
  });
}

/** @returns {Promise<Partial<Grant>>} without a token when the user is signed out */
export async function requestToken() {
  if (isFramed) return askHost("token");
  if (!config.csrfToken) return {};
  const headers = { "X-CSRFToken": config.csrfToken };
  return (await fetch(`${config.root}embed/session`, { method: "POST", headers })).json();
}

/** Takes on the host's look and keeps following it; `window` gets a "themechange" each time. */
export async function connectHost() {
  onHost("state", applyTheme);
  /** @type {HostState} */
  const state = isFramed ? await askHost("state").catch(() => ({})) : {};
  applyTheme(state);
  return state;
}

/** @param {HostState} state */
function applyTheme({ theme, variables = {} }) {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = theme ?? (prefersDark ? "dark" : "light");
  root.style.cssText = "";
  for (const [name, value] of Object.entries(variables)) root.style.setProperty(name, value);
  window.dispatchEvent(new Event("themechange"));
}
