// A proposed change, which happens only if the user approves it here.

import { count } from "copilot/blocks/format.js";
import { api } from "copilot/lib/api.js";
import { useAction, useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate, language, ngettext } from "copilot/lib/i18n.js";
import { Button, Icon } from "copilot/ui/button.js";
import { Alert, Failure } from "copilot/ui/status.js";
import { Pencil, TriangleAlert } from "copilot/vendor/icons.js";
import { html, useEffect, useId, useRef, useState } from "copilot/vendor/preact.js";
import { useDraft } from "./draft.js";
import { Fields } from "./fields.js";
import { canApprove, Rows } from "./rows.js";

/** @import { Conversation } from "../conversation.js" */
/** @import { Outcome } from "../types.js" */
/** @import { Card } from "./types.js" */

/** @type {Record<string, [tone: string, label: string]>} */
const STATUSES = {
  pending: ["info", gettext("Needs your approval")],
  applied: ["success", gettext("Done")],
  running: ["info", gettext("In progress")],
  rejected: ["", gettext("Cancelled")],
  stale: ["warning", gettext("Out of date")],
  unknown: ["warning", gettext("Outcome unknown")],
  expired: ["", gettext("Expired")],
  failed: ["error", gettext("Not done")],
};

/** In place of the server's message, which repeats the badge. @type {Record<string, string>} */
const NOTES = {
  applied: "",
  rejected: gettext("Nothing was changed."),
  expired: gettext("Nothing was changed. Ask again if you still want this."),
};

const UNDECIDED = ["pending", "running"];

const fetchCard = async (/** @type {string} */ id) =>
  /** @type {Card} */ ((await api.get(`embed/v1/cards/${id}`)).confirm);

/**
 * A card, and below it the card that undoes it.
 * @param {{card: Card, outcomes: Record<string, Outcome>, conversation: Conversation,
 *   isNew?: boolean, onStatus?: (status: string) => void}} props
 */
export function Approval({ card: proposed, outcomes, conversation, isNew, onStatus }) {
  const id = useId();
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  const [isDeciding, setDeciding] = useState(false);
  const [wasTried, setTried] = useState(false);
  const { card, outcome, status, progress, stored } = useStanding(proposed, outcomes, conversation);
  const isPending = status === "pending";
  const [{ values, skip }, changeDraft] = useDraft(card.id, isPending);
  const undo = useUndo(card);
  useEffect(() => onStatus?.(status), [status]);
  useEffect(() => void (isNew && form.current?.focus()), []);

  const isWorking = isDeciding || stored.isAwaited || Boolean(progress);
  const [tone, label] = STATUSES[isPending && progress ? "running" : status] ?? STATUSES.unknown;
  // An error from before a reload may be about a value that has been mended since.
  const refusal = isPending && wasTried && !isWorking ? outcome : undefined;
  const errors = refusal?.errors ?? {};
  const isPlaced = card.fields.some((field) => errors[field.k]);
  const unplaced = Object.keys(errors).filter(
    (name) => !card.fields.some((field) => field.k === name),
  );
  // A card may have been decided elsewhere since its last outcome here.
  const message = NOTES[status] ?? (outcome?.status === status && outcome.message);
  // A table from `confirm_action` has each row's effects beside it.
  const effects = isPending && !card.items ? (card.effects ?? []) : [];

  /** @param {boolean} approved */
  async function decide(approved) {
    setDeciding(true);
    const edits = approved && Object.keys(values).length > 0 && { values };
    const ticks = approved && skip.length > 0 && { skip };
    await conversation.decide({ id: card.id, approved, ...edits, ...ticks });
    setDeciding(false);
    setTried(true);
    // The button that had the focus is gone, or was disabled.
    requestAnimationFrame(() =>
      /** @type {any} */ (
        form.current?.querySelector("[aria-invalid=true]") ?? form.current
      )?.focus(),
    );
  }

  const isDanger = card.danger && isPending;
  const disabled = conversation.isBusy || isWorking;
  const isBlocked = card.summary && !canApprove(card.summary, skip);
  return html`<form ref=${form} class="approval card ${isDanger ? "dangerous" : ""} ${status}"
    role="group" tabindex="-1" aria-labelledby=${id} onSubmit=${(/** @type {Event} */ event) => event.preventDefault()}>
    <header>
      <${Icon} icon=${card.danger ? TriangleAlert : Pencil} />
      <h3 id=${id}>${card.title}</h3>
      <span class="badge ${isDanger ? "error" : tone}" role="status">${label}</span>
    </header>
    <div class="stack">
      ${
        stored.error
          ? html`<${Failure} error=${stored.error} onRetry=${stored.reload} />`
          : html`<fieldset class="stack" disabled=${isPending && isWorking}>
              <${Fields} fields=${card.fields} values=${values} errors=${errors} isOpen=${isPending}
                onChange=${(/** @type {object} */ edit) => changeDraft({ values: { ...values, ...edit } })} />
              ${card.summary && html`<${Rows} card=${card} skip=${skip} isOpen=${isPending} onSkip=${(/** @type {number[]} */ skip) => changeDraft({ skip })} />`}
            </fieldset>`
      }
      ${effects.length > 0 && html`<ul class="effects">${effects.map((effect) => html`<li>${effect}</li>`)}</ul>`}
      ${unplaced.length > 0 && html`<${Alert} tone="error">${unplaced.flatMap((name) => errors[name]).join(" ")}<//>`}
      ${refusal && !isPlaced && !unplaced.length && html`<${Alert} tone="error">${message}<//>`}
      ${!isPending && message && html`<p class="outcome ${tone}">${message}</p>`}
      ${isPending && (progress ? html`<${Progress} ...${progress} />` : html`<${UndoTerms} hours=${card.undoHours} />`)}
      ${
        isPending &&
        html`<div class="actions">
          <span class="muted small">${isWorking ? html`<span class="spinner" />` : until(card.expiresAt)}</span>
          <${Button} disabled=${disabled} onClick=${() => decide(false)}>${gettext("Cancel")}<//>
          <${Button} disabled=${disabled || isBlocked} kind=${card.danger ? "danger" : "primary"}
            onClick=${() => form.current?.reportValidity() && decide(true)}>${gettext("Approve")}<//>
        </div>`
      }
      <${Failure} error=${undo.error} />
      ${
        undo.isOffered &&
        html`<div class="actions">
          <span class="muted small">${undo.busy ? html`<span class="spinner" />` : until(card.undoUntil ?? "")}</span>
          <${Button} disabled=${undo.busy} onClick=${undo.propose}>${gettext("Undo")}<//>
        </div>`
      }
    </div>
  </form>
  ${
    undo.card &&
    html`<${Approval} key=${undo.card.id} card=${undo.card} outcomes=${outcomes} conversation=${conversation}
      isNew=${undo.card.id !== card.undoCard} onStatus=${undo.setStatus} />`
  }`;
}

/**
 * Where a card stands. Once it is decided it is fetched anew, and so shows what was stored.
 * @param {Card} proposed @param {Record<string, Outcome>} outcomes @param {Conversation} conversation
 */
function useStanding(proposed, outcomes, conversation) {
  const latest = outcomes[proposed.id];
  const outcome = latest?.total ? undefined : latest;
  // Progress that no outcome has followed is from a server that has since gone away.
  const progress = latest?.total && conversation.isBusy ? latest : undefined;
  const told = UNDECIDED.includes(proposed.status) ? outcome?.status : undefined;
  const isOutdated = Boolean(told && told !== "pending");
  const { data, error, reload } = useLoad(
    async () => (isOutdated ? fetchCard(proposed.id) : undefined),
    [isOutdated && told],
  );
  const card = data ?? proposed;
  const isAwaited = isOutdated && !data && !error;
  const hasExpired = useExpiry(card.expiresAt) && !isAwaited && !progress;
  const reported = (error && told) || card.status;
  const status = reported === "pending" && hasExpired ? "expired" : reported;
  return { card, outcome, status, progress, stored: { isAwaited, error, reload } };
}

/** @param {Card} card */
function useUndo(card) {
  const [status, setStatus] = useState("");
  const { busy, error, run } = useAction();
  const undo = useLoad(async () => (card.undoCard ? fetchCard(card.undoCard) : undefined));
  const isOver = useExpiry(card.undoUntil ?? "");
  const isTaken = (undo.data || card.undoCard) && ["", ...UNDECIDED, "applied"].includes(status);
  const propose = () =>
    run(async () => undo.set((await api.post(`embed/v1/cards/${card.id}/undo`)).confirm));
  const isOffered = Boolean(card.undoUntil) && !isOver && !isTaken;
  return { card: undo.data, error: error ?? undo.error, busy, isOffered, propose, setStatus };
}

/** Nothing, for what is taken back elsewhere, such as a subscription. @param {{hours?: number}} props */
function UndoTerms({ hours }) {
  if (hours === undefined) return null;
  if (!hours) return html`<p class="small final">${gettext("This cannot be undone.")}</p>`;
  const message = ngettext(
    "You can undo this for %(hours)s hour.",
    "You can undo this for %(hours)s hours.",
    hours === 1 ? 1 : 2,
  );
  return html`<p class="muted small">${interpolate(message, { hours: count(hours) })}</p>`;
}

/** @param {{done: number, total: number}} props */
function Progress({ done, total }) {
  const named = { done: count(done), total: count(total) };
  return html`<label class="muted small">
    <progress value=${done} max=${total} />
    ${interpolate(gettext("%(done)s of %(total)s rows. The change goes on if you leave this page."), named)}
  </label>`;
}

/** @param {string} expiresAt */
function until(expiresAt) {
  const date = new Date(expiresAt);
  const isToday = date.toDateString() === new Date().toDateString();
  const time = date.toLocaleString(language, {
    weekday: isToday ? undefined : "short",
    hour: "numeric",
    minute: "2-digit",
  });
  return interpolate(gettext("Until %(time)s"), { time });
}

/** @param {string} expiresAt */
function useExpiry(expiresAt) {
  const left = Date.parse(expiresAt) - Date.now();
  const [, wake] = useState({});
  useEffect(() => {
    // A longer delay would overflow, and fire at once.
    const timer = left > 0 ? setTimeout(() => wake({}), Math.min(left, 2 ** 31 - 1)) : 0;
    return () => clearTimeout(timer);
  });
  return left <= 0;
}
