// The tools that an answer used: one quiet line, which opens to the details.

import { gettext, interpolate, ngettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Icon } from "copilot/ui/button.js";
import { ChevronRight } from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";

const StepDetails = lazy(async () => (await import("./step-details.js")).StepDetails);

/** @param {{steps: import("./turn-state.js").Step[], isLive: boolean, done?: boolean}} props */
export function Steps({ steps, isLive, done }) {
  const [open, setOpen] = useState(false);
  const last = steps[steps.length - 1];
  const shown = isLive ? (steps.find((step) => step.ok === undefined) ?? last) : steps[0];
  const count = steps.length;
  return html`<details class="steps" onToggle=${(/** @type {any} */ event) => setOpen(event.target.open)}>
    <summary>
      <span class="truncate ${isLive ? "working" : ""}">${shown.label}</span>
      ${count > 1 && html`<span>· ${interpolate(ngettext("%(count)s step", "%(count)s steps", count), { count })}</span>`}
      ${done && last.ok === false && html`<span>· ${gettext("failed")}</span>`}
      <${Icon} icon=${ChevronRight} />
    </summary>
    ${open && html`<${StepDetails} steps=${steps} done=${done} />`}
  </details>`;
}
