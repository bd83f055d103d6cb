// Messages about what is happening: alerts, failures, waiting and emptiness.

import { gettext } from "copilot/lib/i18n.js";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";
import { Button, Icon } from "./button.js";

const ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, error: CircleAlert };

/** @param {{tone?: keyof typeof ICONS, children?: any}} props */
export function Alert({ tone = "info", children }) {
  return html`<div class="alert ${tone}" role=${tone === "error" ? "alert" : "status"}>
    <${Icon} icon=${ICONS[tone]} />
    <div class="alert-body">${children}</div>
  </div>`;
}

/** Nothing without an error. @param {{error?: Error, onRetry?: () => void}} props */
export function Failure({ error, onRetry }) {
  if (!error) return null;
  return html`<${Alert} tone="error">
    <p>${error.message}</p>
    ${onRetry && html`<${Button} onClick=${onRetry}>${gettext("Try again")}<//>`}
  <//>`;
}

export function Loading() {
  return html`<div class="empty" role="status" aria-label=${gettext("Loading")}>
    <span class="spinner" />
  </div>`;
}

/** @param {{icon: import("./button.js").IconNode, children?: any}} props */
export function Empty({ icon, children }) {
  return html`<div class="empty"><${Icon} icon=${icon} />${children}</div>`;
}
