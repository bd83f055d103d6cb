// Paging back through a conversation.

import { useAction } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { Failure } from "copilot/ui/status.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef } from "copilot/vendor/preact.js";

const AHEAD = "400px 0px 0px";

/** @typedef {import("./conversation.js").Conversation} Conversation */

/** @param {{conversation: Conversation, scroller: {current: HTMLElement | null}}} props */
export function Earlier({ conversation, scroller }) {
  usePlaceKept(scroller, conversation.prepended);
  return conversation.earlier && html`<${Loader} conversation=${conversation} />`;
}

/**
 * Loads as it nears the screen. The button is for a keyboard, and for trying again.
 * @param {{conversation: Conversation}} props
 */
function Loader({ conversation }) {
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

/**
 * Keeps the turn being read where it is when others are put before it. A browser's own scroll
 * anchoring does not act at the very top, and takes over once this has moved away from there.
 * @param {{current: HTMLElement | null}} scroller @param {number} prepended
 */
function usePlaceKept(scroller, prepended) {
  // Measured while rendering, since the page has changed by the time that an effect runs.
  const place = useMemo(() => {
    const turn = scroller.current?.querySelector(".turn");
    return turn && { turn, top: turn.getBoundingClientRect().top };
  }, [prepended]);
  useLayoutEffect(() => {
    if (place?.turn.isConnected) {
      scroller.current?.scrollBy(0, place.turn.getBoundingClientRect().top - place.top);
    }
  }, [place]);
}
