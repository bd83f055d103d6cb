// A proposed change, which happens only if the user approves it here.

import { gettext, interpolate, language } from "copilot/lib/i18n.js";
import { Button, Icon } from "copilot/ui/button.js";
import { Alert } from "copilot/ui/status.js";
import { Pencil, TriangleAlert } from "copilot/vendor/icons.js";
import { html, useEffect, useId, useRef, useState } from "copilot/vendor/preact.js";
import { Fields } from "./fields.js";

/**
 * @typedef {import("./fields.js").CardField} CardField
 * @typedef {object} Card
 * @property {string} id
 * @property {string} title
 * @property {boolean} danger
 * @property {string} status
 * @property {CardField[]} fields
 * @property {Card[]} [items]
 * @property {string[]} effects
 * @property {string} expiresAt
 */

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

/** @param {{card: Card, outcome?: import("../types.js").Outcome, conversation: import("../conversation.js").Conversation}} props */
export function Approval({ card, outcome, conversation }) {
  const id = useId();
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  const [values, setValues] = useState({});
  const [isDeciding, setDeciding] = useState(false);
  const [wasTried, setTried] = useState(false);
  const hasExpired = useExpiry(card.expiresAt);

  const reported = card.status === "pending" ? (outcome?.status ?? card.status) : card.status;
  const status = reported === "pending" && hasExpired ? "expired" : reported;
  const isPending = status === "pending";
  const [tone, label] = STATUSES[status] ?? STATUSES.unknown;
  // After a reload the edits are gone, and so are their errors.
  const refusal = isPending && wasTried ? outcome : undefined;
  const errors = refusal?.errors ?? {};
  const isPlaced = card.fields.some((field) => errors[field.k]);
  const unplaced = Object.keys(errors).filter(
    (name) => !card.fields.some((field) => field.k === name),
  );
  // A card may have been decided elsewhere since its last outcome here.
  const message = NOTES[status] ?? (outcome?.status === status && outcome.message);

  /** @param {boolean} approved */
  async function decide(approved) {
    setDeciding(true);
    const edits = approved && Object.keys(values).length > 0 && { values };
    await conversation.decide({ id: card.id, approved, ...edits });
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
  const disabled = conversation.isBusy;
  return html`<form ref=${form} class="approval card ${isDanger ? "dangerous" : ""} ${status}"
    role="group" tabindex="-1" aria-labelledby=${id} onSubmit=${(/** @type {Event} */ event) => event.preventDefault()}>
    <header>
      <${Icon} icon=${card.danger ? TriangleAlert : Pencil} />
      <h3 id=${id}>${card.title}</h3>
      <span class="badge ${isDanger ? "error" : tone}" role="status">${label}</span>
    </header>
    <div class="stack">
      <${Fields} fields=${card.fields} values=${isPending || status === "applied" ? values : {}} errors=${errors} isOpen=${isPending}
        onChange=${(/** @type {object} */ edit) => setValues({ ...values, ...edit })} />
      ${card.items && html`<${Items} items=${card.items} />`}
      ${isPending && card.effects?.length > 0 && html`<ul class="effects">${card.effects.map((effect) => html`<li>${effect}</li>`)}</ul>`}
      ${unplaced.length > 0 && html`<${Alert} tone="error">${unplaced.flatMap((name) => errors[name]).join(" ")}<//>`}
      ${refusal && !isPlaced && !unplaced.length && html`<${Alert} tone="error">${message}<//>`}
      ${!isPending && message && html`<p class="outcome ${tone}">${message}</p>`}
      ${
        isPending &&
        html`<div class="actions">
          <span class="muted small">${isDeciding ? html`<span class="spinner" />` : expiry(card.expiresAt)}</span>
          <${Button} disabled=${disabled} onClick=${() => decide(false)}>${gettext("Cancel")}<//>
          <${Button} disabled=${disabled} kind=${card.danger ? "danger" : "primary"}
            onClick=${() => form.current?.reportValidity() && decide(true)}>${gettext("Approve")}<//>
        </div>`
      }
    </div>
  </form>`;
}

/** The records of a change to several. @param {{items: Card[]}} props */
function Items({ items }) {
  return html`<ol class="items" tabindex="0">
    ${items.map(
      (item) => html`<li>
        <h4>${item.title}</h4>
        <${Fields} fields=${item.fields} />
        ${item.effects.map((effect) => html`<p class="muted small">${effect}</p>`)}
      </li>`,
    )}
  </ol>`;
}

/** @param {string} expiresAt */
function expiry(expiresAt) {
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
