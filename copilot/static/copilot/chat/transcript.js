import { gettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { IconButton } from "copilot/ui/button.js";
import { ArrowDown } from "copilot/vendor/icons.js";
import {
  html,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "copilot/vendor/preact.js";
import { Turn } from "./turn.js";
import { answerText, isQuestion } from "./turn-state.js";

const Earlier = lazy(async () => (await import("./earlier.js")).Earlier);

const NEAR_END_PX = 24;

/** @param {{chat: import("./types.js").Chat}} props */
export function Transcript({ chat }) {
  const { turns, status, earlier, prepended } = chat.conversation;
  const scroll = useScroll(turns.findLastIndex(isQuestion) - prepended);
  const lastQuestion = turns.findLast(isQuestion);
  const outcomes = useMemo(
    () =>
      Object.fromEntries(turns.flatMap(({ outcome }) => (outcome ? [[outcome.id, outcome]] : []))),
    [turns.length, turns.at(-1)?.outcome],
  );
  return html`<div class="transcript-area">
    <div class="transcript" ref=${scroll.ref} onScroll=${scroll.onScroll} onClick=${scroll.onClick}
      role="log" aria-live="off" tabindex="0" aria-label=${gettext("Conversation")}>
      <div class="turns">
        ${(earlier || prepended > 0) && html`<${Earlier} conversation=${chat.conversation} scroller=${scroll.ref} />`}
        ${turns.map(
          (turn, index) =>
            html`<${Turn} key=${index - prepended} turn=${turn} chat=${chat} outcomes=${outcomes}
              status=${status} isLast=${index === turns.length - 1} isLastQuestion=${turn === lastQuestion} />`,
        )}
      </div>
    </div>
    ${scroll.isAway && html`<${IconButton} icon=${ArrowDown} label=${gettext("Jump to the latest")} onClick=${scroll.toEnd} />`}
    <${Announcer} turn=${turns.at(-1)} />
  </div>`;
}

/** Reads an answer out once it is whole, and not word by word. @param {{turn: import("./types.js").Turn}} props */
function Announcer({ turn }) {
  const wasLive = useRef(false);
  wasLive.current ||= !turn.done;
  const news = turn.done ? answerText(turn).replace(/[*#|`]/g, "") : gettext("Working…");
  const text = wasLive.current ? news : "";
  const notify = /** @type {any} */ (document).ariaNotify?.bind(document);
  useEffect(() => {
    if (text) notify?.(text);
  }, [text]);
  return !notify && html`<div class="visually-hidden" role="status">${text}</div>`;
}

/**
 * Follows the end as it grows, until the reader scrolls away from it.
 * @param {number} lastQuestion changes when one is asked, which brings the reader back
 */
function useScroll(lastQuestion) {
  const ref = useRef(/** @type {HTMLElement} */ (/** @type {unknown} */ (null)));
  const position = useRef({ following: true, top: 0 }).current;
  const [isAway, setAway] = useState(false);
  const gap = () => ref.current.scrollHeight - ref.current.scrollTop - ref.current.clientHeight;

  function onScroll() {
    const top = ref.current.scrollTop;
    if (top < position.top && gap() > 2) position.following = false;
    else if (top > position.top && gap() < NEAR_END_PX) position.following = true;
    position.top = top;
    setAway(!position.following && gap() > NEAR_END_PX);
  }

  function toEnd() {
    position.following = true;
    ref.current.scrollTop = ref.current.scrollHeight;
    position.top = ref.current.scrollTop;
    setAway(false);
  }

  /** Opening a detail must not scroll it out of sight. @param {MouseEvent} event */
  function onClick({ target }) {
    if (/** @type {Element} */ (target).closest("summary")) position.following = false;
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      onScroll(); // a scroll in this same frame may not have been reported yet
      if (position.following) toEnd();
    });
    observer.observe(ref.current);
    observer.observe(ref.current.children[0]);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(toEnd, [lastQuestion]);
  return { ref, isAway, onScroll, onClick, toEnd };
}
