// A model's Markdown. What it writes may have been dictated by a record that it read, so nothing
// here makes a request: HTML and images stay text, and so do links to other sites.
//
// Elements are built straight from the tokens. No text is ever parsed as HTML, so there is nothing
// to sanitize, and a selection survives while the answer grows.

import { Marked } from "copilot/vendor/markdown.js";
import { h, html, useMemo } from "copilot/vendor/preact.js";
import { config } from "./config.js";

/** @typedef {import("marked").Token} Token */

const marked = new Marked({
  breaks: true,
  tokenizer: { html: () => undefined, tag: () => undefined },
});

/** The tokens that only wrap others. @type {Record<string, string>} */
const WRAPPERS = {
  blockquote: "blockquote",
  del: "del",
  em: "em",
  heading: "h3",
  list_item: "li",
  paragraph: "p",
  strong: "strong",
};

/** @param {{text: string, streaming?: boolean}} props */
export function Markdown({ text, streaming }) {
  const source = streaming ? closeBold(text) : text;
  const content = useMemo(() => draw(marked.lexer(source)), [source]);
  return html`<div class="markdown ${streaming ? "streaming" : ""}" dir="auto">${content}</div>`;
}

/** @param {Token[]} [tokens] @returns {any[]} */
function draw(tokens = []) {
  return tokens.map((/** @type {any} */ token) => {
    if (token.type in WRAPPERS) return h(WRAPPERS[token.type], null, draw(token.tokens));
    switch (token.type) {
      case "space":
      case "def":
        return null;
      case "br":
      case "hr":
        return h(token.type, null);
      case "list":
        return h(
          token.ordered ? "ol" : "ul",
          { start: token.start || undefined },
          draw(token.items),
        );
      case "checkbox":
        return token.checked ? "☑ " : "☐ ";
      case "code":
        return html`<pre><code>${token.text}</code></pre>`;
      case "codespan":
        return html`<code>${token.text}</code>`;
      case "table":
        return table(token);
      case "link":
        return link(token);
      default:
        return token.tokens ? draw(token.tokens) : withCharacters(token.text ?? token.raw);
    }
  });
}

/** It scrolls sideways, which a keyboard must be able to do. @param {import("marked").Tokens.Table} token */
function table({ header, rows }) {
  /** @type {(tag: string, cells: typeof header) => any} */
  const row = (tag, cells) =>
    html`<tr>${cells.map((cell) => html`<${tag} align=${cell.align}>${draw(cell.tokens)}<//>`)}</tr>`;
  return html`<table tabindex="0">
    <thead>${row("th", header)}</thead>
    <tbody>${rows.map((cells) => row("td", cells))}</tbody>
  </table>`;
}

/** @param {import("marked").Tokens.Link} token */
function link({ href, text, tokens }) {
  // An anchor that is in no document, as the browser's own parser of addresses.
  const url = Object.assign(document.createElement("a"), { href });
  const isLocal = url.origin === location.origin;
  if (/^https?:$/.test(url.protocol) && (isLocal || config.linkHosts.includes(url.host))) {
    return html`<a href=${url.href} target=${isLocal ? "_top" : "_blank"} rel="noreferrer">${draw(tokens)}</a>`;
  }
  return [draw(tokens), !text.includes(url.host) && ` (${url.host})`];
}

/** Turns `&amp;` and its like into characters. @param {string} text */
function withCharacters(text) {
  const decode = (/** @type {string} */ entity) =>
    new DOMParser().parseFromString(entity, "text/html").body.textContent;
  return text.replace(/&#?\w+;/g, decode);
}

/** So that a half-written "**Total" does not flash its asterisks. @param {string} text */
function closeBold(text) {
  const line = text.slice(text.lastIndexOf("\n") + 1);
  if (line.split("**").length % 2) return text;
  const trimmed = text.trimEnd();
  return trimmed.endsWith("**") ? trimmed.slice(0, -2) : `${trimmed.replace(/\*$/, "")}**`;
}
