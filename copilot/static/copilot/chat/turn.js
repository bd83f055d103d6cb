// One question and its answer.

import { api } from "copilot/lib/api.js";
import { gettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Markdown } from "copilot/lib/markdown.js";
import { Alert } from "copilot/ui/status.js";
import { html, useErrorBoundary, useMemo } from "copilot/vendor/preact.js";
import { Steps } from "./steps.js";
import { Problem, TurnActions } from "./turn-actions.js";
import { isQuestion } from "./turn-state.js";

const Block = lazy(async () => (await import("copilot/blocks/index.js")).Block);
const Approval = lazy(async () => (await import("./approval/card.js")).Approval);
const Attachment = lazy(async () => (await import("./attachments.js")).Attachment);

/** @import { TurnProps } from "./types.js" */

/** Earlier turns are not rendered again while the last one streams. @param {TurnProps} props */
export function Turn(props) {
  const { turn, status, isLast, isLastQuestion, outcomes } = props;
  return useMemo(
    () => html`<${TurnBody} ...${props} />`,
    [turn, status, isLast, isLastQuestion, outcomes],
  );
}

/** @param {TurnProps} props */
function TurnBody(props) {
  const { turn, chat, isLast, isLastQuestion, status } = props;
  const wasAsked = isQuestion(turn);
  // The card itself shows how a decision went.
  const parts = wasAsked ? turn.parts : turn.parts.filter(({ type }) => type === "error");
  if (!wasAsked && !parts.length) return null;

  // A dashboard gathers blocks that the turn has shown already.
  const gathered = parts.flatMap(({ data }) => (data.type === "dashboard" ? data.blocks : []));
  const isGathered = (/** @type {any} */ block) => gathered.some(({ id }) => id === block.id);
  const isWaiting = !turn.done && !["text", "steps"].includes(parts.at(-1)?.type ?? "");
  return html`<article class="turn ${isLastQuestion ? "last" : ""}" aria-busy=${!turn.done}>
    ${
      wasAsked &&
      html`<div class="question">
        <h2 class="visually-hidden">${gettext("You said")}</h2>
        ${turn.attachments.length > 0 && html`<div class="pictures">${turn.attachments.map((id) => html`<${Attachment} key=${id} id=${id} />`)}</div>`}
        ${turn.message && html`<p dir="auto">${turn.message}</p>`}
      </div>`
    }
    <div class="answer">
      ${parts.map((part, index) => !isGathered(part.data) && html`<${Part} ...${props} part=${part} isLive=${!turn.done && index === parts.length - 1} />`)}
      ${isLast && status === "rejoining" ? html`<p class="working">${gettext("Reconnecting…")}</p>` : isWaiting && html`<p class="working">${gettext("Thinking…")}</p>`}
      ${turn.done && turn.turnId && wasAsked && html`<${TurnActions} ...${props} />`}
      ${
        isLastQuestion &&
        turn.follow &&
        html`<div class="follow-ups">
          ${turn.follow.map(({ label, prompt }) => html`<button type="button" class="chip" onClick=${() => chat.ask(prompt)}>${label}</button>`)}
        </div>`
      }
    </div>
  </article>`;
}

/** @param {TurnProps & {part: import("./types.js").Part, isLive: boolean}} props */
function Part({ part: { type, data }, isLive, ...props }) {
  const [failure] = useErrorBoundary();
  const block = useMemo(() => html`<${Block} block=${data} api=${api} />`, [data]);
  if (failure) return html`<${Alert} tone="warning">${gettext("This could not be shown.")}<//>`;
  if (type === "pause") return null;
  if (type === "text") return html`<${Markdown} text=${data} streaming=${isLive} />`;
  if (type === "steps")
    return html`<${Steps} steps=${data} isLive=${isLive} done=${props.turn.done} />`;
  if (type !== "block") return html`<${Problem} ...${props} tone=${type} problem=${data} />`;
  if (data.type !== "confirm") return block;
  return html`<${Approval} card=${data} outcomes=${props.outcomes} conversation=${props.chat.conversation} />`;
}
