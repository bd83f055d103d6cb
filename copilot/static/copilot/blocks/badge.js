// Says who verified the query behind a block, and when.

import { gettext, interpolate, language } from "copilot/lib/i18n.js";
import { Icon } from "copilot/ui/button.js";
import { CircleCheck } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";

/** @param {{block: import("./types.js").Block}} props */
export function Badge({ block: { verifiedBy: name, verifiedAt } }) {
  const date =
    verifiedAt && new Date(verifiedAt).toLocaleDateString(language, { dateStyle: "medium" });
  const text = name
    ? interpolate(gettext("Verified by %(name)s on %(date)s"), { name, date })
    : gettext("Verified");
  return html`<p class="block-verified"><${Icon} icon=${CircleCheck} />${text}</p>`;
}
