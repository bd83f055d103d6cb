// An empty conversation: a greeting, and questions that fit the page.

import { api } from "copilot/lib/api.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Button, Icon } from "copilot/ui/button.js";
import { Alert, Failure, Loading } from "copilot/ui/status.js";
import { ArrowRight, Sparkles } from "copilot/vendor/icons.js";
import { html, useEffect, useRef, useState } from "copilot/vendor/preact.js";

/** @typedef {import("./types.js").Chip} Chip */

const Fixed = lazy(async () => (await import("./review.js")).Fixed);

/** @param {{chat: import("./types.js").Chat, about: any, context: object}} props */
export function Welcome({ chat, about, context }) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  const [written, setWritten] = useState(/** @type {Chip[] | null} */ (null));
  const { name, starters, notice, fixed, canSuggest } = about.data ?? {};

  useEffect(() => {
    setWritten(null);
    if (!canSuggest) return;
    api.post("embed/v1/suggestions", context).then(
      // Never swap a question from under the user's hand.
      ({ chips }) => list.current?.matches(":hover, :focus-within") || setWritten(chips),
      () => {}, // the starters stay
    );
  }, [about.data]);

  if (about.error) {
    return html`<div class="centred"><${Failure} error=${about.error} onRetry=${about.reload} /></div>`;
  }
  if (!about.data) return html`<div class="centred"><${Loading} /></div>`;
  return html`<div class="centred welcome">
    <span class="welcome-mark"><${Icon} icon=${Sparkles} /></span>
    <h2>${name ? interpolate(gettext("How can I help, %(name)s?"), { name }) : gettext("How can I help?")}</h2>
    <p class="muted">${gettext("Ask about your data in your own words.")}</p>
    ${fixed?.length > 0 && html`<${Fixed} questions=${fixed} onPick=${chat.ask} />`}
    ${
      notice
        ? html`<${Alert} tone="warning">
            <p>${notice}</p>
            <${Button} onClick=${() => chat.show("settings")}>${gettext("Open settings")}<//>
          <//>`
        : html`<div ref=${list}><${Starters} chips=${written ?? starters} onPick=${chat.ask} /></div>`
    }
  </div>`;
}

/** @param {{chips: Chip[], onPick: (prompt: string) => void}} props */
export function Starters({ chips, onPick }) {
  return html`<div class="starters">
    ${chips.map(
      ({ label, prompt }) =>
        html`<button type="button" key=${label} onClick=${() => onPick(prompt)}>
          <span>${label}</span><${Icon} icon=${ArrowRight} />
        </button>`,
    )}
  </div>`;
}
