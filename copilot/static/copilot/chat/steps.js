// The tools that an answer used: one quiet line, which opens to the details.

import { gettext, interpolate, ngettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Icon } from "copilot/ui/button.js";
import { ChevronRight } from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";

const StepDetails = lazy(async () => (await import("./step-details.js")).StepDetails);

// These only lead up to the step that the user asked for.
export const GROUNDWORK = ["find_tools", "find_models", "db_schema", "draft_query"];

/** @param {{steps: import("./types.js").Step[], isLive: boolean, done?: boolean}} props */
export function Steps({ steps, isLive, done }) {
  const [open, setOpen] = useState(false);
  const last = steps[steps.length - 1];
  const hasFailed = done && last.ok === false;
  const running = steps.find((step) => step.ok === undefined);
  const main = steps.find((step) => step.ok !== false && !GROUNDWORK.includes(step.tool));
  const shown = (isLive ? running : hasFailed ? last : main) ?? last;
  const count = steps.length;
  return html`<details class="steps" onToggle=${(/** @type {any} */ event) => setOpen(event.target.open)}>
    <summary>
      <span class="truncate ${isLive ? "working" : ""}">${shown.label}</span>
      ${count > 1 && html`<span>· ${interpolate(ngettext("%(count)s step", "%(count)s steps", count), { count })}</span>`}
      ${hasFailed && html`<span>· ${gettext("failed")}</span>`}
      <${Icon} icon=${ChevronRight} />
    </summary>
    ${open && html`<${StepDetails} steps=${steps} done=${done} />`}
  </details>`;
}
