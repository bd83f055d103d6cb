// A button that opens a list of actions. It is a native popover, so no container clips it.

import { Ellipsis } from "copilot/vendor/icons.js";
import { html, useId, useLayoutEffect, useRef, useState } from "copilot/vendor/preact.js";
import { Icon, IconButton } from "./button.js";

/** @typedef {{label: string, onSelect: () => void, icon?: import("./button.js").IconNode, danger?: boolean}} MenuItem */

/** Falsy items are left out. @param {{label: string, items: (MenuItem | false | undefined)[], icon?: MenuItem["icon"]}} props */
export function Menu({ label, items, icon = Ellipsis }) {
  const id = useId();
  const list = useRef(/** @type {any} */ (null));
  const [open, setOpen] = useState(false);
  const isCutOff = useRef(false);

  function place() {
    const menu = list.current;
    const anchor = menu.previousElementSibling.getBoundingClientRect();
    const prefersAbove = isCutOff.current && anchor.top > menu.offsetHeight + 8;
    const fitsBelow = !prefersAbove && anchor.bottom + menu.offsetHeight + 8 < innerHeight;
    menu.style.top = `${fitsBelow ? anchor.bottom + 4 : anchor.top - menu.offsetHeight - 4}px`;
    menu.style.left = `${Math.max(8, anchor.right - menu.offsetWidth)}px`;
  }

  // It stays with its button, which an answer that is still growing moves.
  useLayoutEffect(() => {
    if (!open) return;
    const listeners = new AbortController();
    for (const type of ["scroll", "resize"])
      addEventListener(type, place, { capture: true, signal: listeners.signal });
    // A popover does not hear a click outside its frame.
    addEventListener("blur", () => list.current.hidePopover(), { signal: listeners.signal });
    place();
    // A frame may be taller than the window, and only an observer knows how much of it shows.
    const observer = new IntersectionObserver(([{ intersectionRect, boundingClientRect }]) => {
      observer.disconnect();
      isCutOff.current = intersectionRect.bottom < boundingClientRect.bottom - 1;
      place();
    });
    observer.observe(list.current);
    return () => {
      listeners.abort();
      observer.disconnect();
      isCutOff.current = false;
    };
  }, [open]);

  /** @param {MouseEvent} event */
  function show(event) {
    event.preventDefault();
    if (!list.current.togglePopover()) return;
    place();
    list.current.firstElementChild.focus();
  }

  /** @param {KeyboardEvent} event */
  function navigate(event) {
    const buttons = [...list.current.children];
    const at = buttons.indexOf(document.activeElement);
    const next = { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[
      event.key
    ];
    if (event.key === "Tab") list.current.hidePopover();
    if (next === undefined) return;
    event.preventDefault();
    buttons.at(next).focus();
  }

  /** @param {MenuItem} item */
  function select(item) {
    list.current.hidePopover();
    item.onSelect();
  }

  return html`
    <${IconButton} icon=${icon} label=${label} popovertarget=${id} onClick=${show}
      aria-haspopup="menu" aria-expanded=${open} />
    <div id=${id} ref=${list} popover="auto" role="menu" aria-label=${label} class="menu card"
      onKeyDown=${navigate} onToggle=${(/** @type {ToggleEvent} */ event) => setOpen(event.newState === "open")}>
      ${items.map(
        (item) =>
          item &&
          html`<button type="button" role="menuitem" tabindex="-1" class=${item.danger && "danger"}
            onClick=${() => select(item)}>
            ${item.icon && html`<${Icon} icon=${item.icon} />`}${item.label}
          </button>`,
      )}
    </div>`;
}
