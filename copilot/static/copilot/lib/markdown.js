// A model's Markdown. What it writes may have been dictated by a record that it read, so nothing
// here makes a request: HTML and images stay text, and so do links to other sites.

import { DOMPurify, Marked } from "copilot/vendor/markdown.js";
import { html, useLayoutEffect, useMemo, useRef } from "copilot/vendor/preact.js";
import { config } from "./config.js";

const ALLOWED = {
  ALLOWED_TAGS:
    "a blockquote br code del em h3 hr li ol p pre strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["href", "start", "align"],
  ALLOW_DATA_ATTR: false,
  ALLOW_ARIA_ATTR: false,
  RETURN_DOM_FRAGMENT: /** @type {const} */ (true),
};

const asText = (/** @type {string} */ text) => new Option(text).innerHTML;

const marked = new Marked({
  breaks: true,
  // Without these, no token is ever raw HTML.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ text }) => asText(text),
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    heading({ tokens }) {
      return `<h3>${this.parser.parseInline(tokens)}</h3>`;
    },
  },
});

/** @param {string} source */
function toFragment(source) {
  const fragment = /** @type {DocumentFragment} */ (DOMPurify.sanitize(source, ALLOWED));
  for (const link of fragment.querySelectorAll("a")) {
    const isLocal = link.origin === location.origin;
    if (isLocal || config.linkHosts.includes(link.host)) {
      Object.assign(link, { target: isLocal ? "_top" : "_blank", rel: "noreferrer" });
    } else {
      const isNamed = !link.host || link.textContent.includes(link.host);
      link.replaceWith(...link.childNodes, isNamed ? "" : ` (${link.host})`);
    }
  }
  // They scroll sideways, which a keyboard must be able to do.
  for (const table of fragment.querySelectorAll("table")) table.tabIndex = 0;
  return fragment;
}

/** So that a half-written "**Total" does not flash its asterisks. @param {string} text */
function closeBold(text) {
  const line = text.slice(text.lastIndexOf("\n") + 1);
  return line.split("**").length % 2
    ? text
    : `${text.replace(/[\s*]+$/, "")}${/\*\*\s*$/.test(text) ? "" : "**"}`;
}

/** @param {{text: string, streaming?: boolean}} props */
export function Markdown({ text, streaming }) {
  const source = streaming ? closeBold(text) : text;
  const tokens = useMemo(
    () => marked.lexer(source).filter((token) => token.type !== "space"),
    [source],
  );
  return html`<div class="markdown ${streaming ? "streaming" : ""}" dir="auto">
    ${tokens.map((token) => html`<${Piece} token=${token} />`)}
  </div>`;
}

/** A paragraph, list or table. Only the one being written is redrawn, so a selection survives. @param {{token: any}} props */
function Piece({ token }) {
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(
    () => element.current?.replaceChildren(toFragment(marked.parser([token]))),
    [token.raw.trim()],
  );
  return html`<div ref=${element} />`;
}
