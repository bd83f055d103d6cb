// What the user can do about an answer, or about the lack of one.

import { api } from "copilot/lib/api.js";
import { useAction } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Button, IconButton } from "copilot/ui/button.js";
import { Alert, Failure } from "copilot/ui/status.js";
import { Check, Copy, RefreshCw, ThumbsDown, ThumbsUp } from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";
import { GROUNDWORK } from "./steps.js";
import { answerText } from "./turn-state.js";

/** @typedef {import("./types.js").TurnProps} TurnProps */

const Review = lazy(async () => (await import("./review.js")).Review);

const MENDED_IN_SETTINGS =
  /_required$|^(quota|free|codex|model)_|^not_configured|^provider_(auth|credit|daily|forbidden|not_)/;

// The same message would be refused again.
const MENDED_BY_EDITING = ["bad_request", "too_large", "too_many_images", "not_found"];

const WITHOUT_DATA = [...GROUNDWORK, "ask_user", "show_callout"];

/** Whether it asked back, or showed no data and read none. @param {TurnProps["turn"]} turn */
const wasDeclined = ({ parts }) =>
  parts.some(({ data }) => data.tone === "question") ||
  !parts.some(({ type, data }) =>
    type === "steps"
      ? data.some((/** @type {any} */ step) => step.ok && !WITHOUT_DATA.includes(step.tool))
      : type === "block" && data.type !== "callout",
  );

/** @param {TurnProps} props */
export function TurnActions({ turn, chat, isLast }) {
  const [rating, setRating] = useState(turn.rating);
  const [dislikes, setDislikes] = useState(0);
  const [copied, setCopied] = useState(false);
  const { run, error } = useAction();
  const text = answerText(turn);
  if (turn.parts.some((part) => part.type === "error")) return null;

  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  /** @param {"up" | "down"} value @param {any} icon @param {string} label */
  function thumb(value, icon, label) {
    async function rate() {
      await api.post("api/copilot/feedback", { turnId: turn.turnId, rating: value });
      setRating(value);
      if (value === "down") setDislikes(dislikes + 1);
    }
    return html`<${IconButton} icon=${icon} label=${label} aria-pressed=${rating === value} onClick=${() => run(rate)} />`;
  }

  const isDoubted = dislikes > 0 || rating === "down" || wasDeclined(turn);
  const mayReview = turn.message && (turn.review || isDoubted);
  return html`
    <div class="turn-actions">
      ${text && navigator.clipboard && html`<${IconButton} icon=${copied ? Check : Copy} label=${copied ? gettext("Copied") : gettext("Copy")} onClick=${() => run(copy)} />`}
      ${thumb("up", ThumbsUp, gettext("Good answer"))}
      ${thumb("down", ThumbsDown, gettext("Bad answer"))}
      ${isLast && html`<${IconButton} icon=${RefreshCw} label=${gettext("Retry")} onClick=${chat.conversation.retry} />`}
    </div>
    ${mayReview && html`<${Review} turn=${turn} chat=${chat} dislikes=${dislikes} />`}
    <${Failure} error=${error} />`;
}

/** @param {TurnProps & {tone: "warning" | "error", problem: {code: string, message: string}}} props */
export function Problem({ tone, problem, turn, chat, isLast }) {
  const { code, message } = problem;
  if (code === "stopped") return html`<p class="muted small">${message}</p>`;

  function edit() {
    chat.conversation.takeBack();
    chat.edit(turn.message, turn.attachments);
  }

  const canAct = tone === "error" && isLast && turn.done;
  const canEdit = turn.unsent && turn.message;
  const canRetry = canEdit
    ? !MENDED_BY_EDITING.includes(code)
    : turn.message || turn.unsent || !turn.turnId;
  return html`<${Alert} tone=${tone}>
    <p>${message}</p>
    ${
      canAct &&
      html`<div class="remedies">
        ${canRetry && html`<${Button} onClick=${chat.conversation.retry}>${gettext("Try again")}<//>`}
        ${canEdit && html`<${Button} onClick=${edit}>${gettext("Edit message")}<//>`}
        ${code === "provider_context" && html`<${Button} onClick=${() => chat.open()}>${gettext("New chat")}<//>`}
        ${MENDED_IN_SETTINGS.test(code) && html`<${Button} onClick=${() => chat.show("settings")}>${gettext("Open settings")}<//>`}
      </div>`
    }
  <//>`;
}
