// Paging back through a conversation.

import { useAction } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { Failure } from "copilot/ui/status.js";
import { html, useEffect, useRef } from "copilot/vendor/preact.js";

const AHEAD = "400px 0px 0px";

/**
 * Loads as it nears the screen. The button is for a keyboard, and for trying again.
 * @param {{conversation: import("./conversation.js").Conversation}} props
 */
export function Earlier({ conversation }) {
  const ref = useRef(/** @type {HTMLElement} */ (/** @type {unknown} */ (null)));
  const { run, busy, error } = useAction();
  const load = () => run(conversation.loadEarlier);
  useEffect(() => {
    if (busy || error) return;
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && load(), {
      root: ref.current.closest(".transcript"),
      rootMargin: AHEAD,
    });
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [conversation, busy, error]);
  return html`<div class="earlier" ref=${ref} aria-busy=${Boolean(busy)}>
    <${Failure} error=${error} />
    <${Button} onClick=${load}>${gettext("Show earlier messages")}<//>
  </div>`;
}
