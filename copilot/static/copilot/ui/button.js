// Icons and buttons. An `icon` is an export of "copilot/vendor/icons.js"; other props go to the element.

import { h, html } from "copilot/vendor/preact.js";

/** @typedef {import("lucide").IconNode} IconNode */

/** @param {{icon: IconNode}} props */
export function Icon({ icon }) {
  const shapes = icon.map(([tag, attributes]) => h(tag, attributes));
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">${shapes}</svg>`;
}

/** @param {{kind?: "primary" | "danger" | "quiet", icon?: IconNode, children?: any}} props */
export function Button({ kind, icon, children, ...rest }) {
  return html`<button type="button" class="button ${kind ?? ""}" ...${rest}>
    ${icon && h(Icon, { icon })}${children}
  </button>`;
}

/** @param {{icon: IconNode, label: string}} props */
export function IconButton({ icon, label, ...rest }) {
  return html`<button type="button" class="icon-button" aria-label=${label} title=${label} ...${rest}>
    <${Icon} icon=${icon} />
  </button>`;
}
