// Sending a question to a reviewer, and what became of it. It is loaded when it is first needed.

import { api } from "copilot/lib/api.js";
import { useAction } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { FormDialog } from "copilot/ui/dialog.js";
import { Field } from "copilot/ui/field.js";
import { Alert, Failure } from "copilot/ui/status.js";
import { html, useEffect, useState } from "copilot/vendor/preact.js";

const FEEDBACK = "api/copilot/feedback";

/** @param {import("./types.js").TurnProps & {dislikes: number}} props how often the thumb was just pressed */
export function Review({ turn, chat, dislikes }) {
  const [review, setReview] = useState(turn.review);
  const [isAsking, setAsking] = useState(false);
  const { run, error } = useAction();
  useEffect(() => setAsking(dislikes > 0 && !review), [dislikes]);

  /** @param {object} consent */
  const send = async (consent) =>
    setReview((await api.post(FEEDBACK, { turnId: turn.turnId, ...consent })).review);

  if (review?.status === "fixed")
    return html`<${Alert} tone="success">
      <p>${gettext("A reviewer has fixed the answer to this question.")}</p>
      <${Button} onClick=${() => chat.open(undefined, review.question)}>${gettext("Ask again")}<//>
    <//>`;
  if (review?.status === "closed")
    return html`<p class="muted small">${gettext("A reviewer has looked at this question, and has no new answer for you.")}</p>`;
  // One button for both, so that the focus has somewhere to return to.
  const act = review ? () => run(() => send({ review: false })) : () => setAsking(true);
  return html`<div class="review-offer">
      <span class="muted small" role="status">${review && gettext("Sent to a reviewer.")}</span>
      <button type="button" class="chip" onClick=${act}>${review ? gettext("Withdraw") : gettext("Send to a reviewer")}</button>
    </div>
    <${Failure} error=${error} />
    ${
      isAsking &&
      html`<${FormDialog} title=${gettext("Send this to a reviewer?")} action=${gettext("Send for review")} onClose=${() => setAsking(false)}
        onSubmit=${(/** @type {FormData} */ values) => send({ review: true, comment: values.get("comment") })}>
        <p>${gettext("The reviewer sees your question, your comment and the query, with any names and values in it. They do not see the answer, its rows or the rest of this conversation.")}</p>
        <${Field} as="textarea" name="comment" label=${gettext("What was wrong? (optional)")} rows="3" maxlength="1000" dir="auto" autofocus />
      <//>`
    }`;
}

/** For an empty chat. @param {{questions: string[], onPick: (question: string) => void}} props */
export function Fixed({ questions, onPick }) {
  return html`<${Alert} tone="success">
    <p>${gettext("A reviewer has fixed what you sent. Ask again:")}</p>
    <div class="remedies">
      ${questions.map((question) => html`<button type="button" class="chip" dir="auto" onClick=${() => onPick(question)}>${question}</button>`)}
    </div>
  <//>`;
}
