// What passes between the chat and the panel around it, beyond tokens and the theme.

import { config } from "copilot/lib/config.js";
import { isFramed, onHost, tellHost } from "copilot/lib/host.js";
import { useLayoutEffect, useRef, useState } from "copilot/vendor/preact.js";

/**
 * Returns a ref to the page that the user is on.
 * @param {import("copilot/lib/types.js").HostState} initial
 * @param {{onFocus: (sheet?: string) => void, onEscape: () => void}} handlers
 */
export function useHost(initial, handlers) {
  const [context, setContext] = useState(initial.context ?? {});
  const page = useRef(context);
  const latest = useRef(handlers);
  page.current = context;
  latest.current = handlers;

  useLayoutEffect(() => {
    onHost("state", (state) => setContext(state.context ?? {}));
    onHost("focus", ({ sheet }) => latest.current.onFocus(sheet));
    document.addEventListener("keydown", (event) => {
      const isComposing = event.isComposing || event.keyCode === 229; // the latter in Safari
      if (isComposing || document.querySelector("dialog[open], :popover-open")) return;
      if (event.key === "Escape") latest.current.onEscape();
      if ((event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === config.shortcut) {
        event.preventDefault();
        tellHost("close");
      }
    });
    document.addEventListener("click", ({ target }) => {
      if (/** @type {Element} */ (target).closest("a[target=_top]")) tellHost("navigate");
    });
    tellHost("ready");
    if (!isFramed) latest.current.onFocus();
  }, []);
  return page;
}
