// On paper, what a block had no room for follows at the end, where it can run over many sheets.

import { render } from "copilot/vendor/preact.js";

/** @type {WeakMap<Element, () => any>} */
const additions = new WeakMap();
const appendix = Object.assign(document.createElement("div"), { className: "block-appendix" });

// Drawn at once and not through state, which would come after the paper is laid out.
addEventListener("beforeprint", () => {
  const parts = [...document.querySelectorAll(".block *")].map((one) => additions.get(one)?.());
  render(parts.filter(Boolean), document.body.appendChild(appendix));
});
addEventListener("afterprint", () => render(null, appendix));

/** A ref for an element in a block. While it is on the page, `draw` adds to the appendix.
 * @param {() => any} draw */
export function inAppendix(draw) {
  return (/** @type {Element | null} */ element) => element && additions.set(element, draw);
}
