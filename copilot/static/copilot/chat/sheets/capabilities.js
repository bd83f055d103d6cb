// "What can I ask?": a section for each family of tools that this user has.

import { gettext } from "copilot/lib/i18n.js";
import { Empty, Failure, Loading } from "copilot/ui/status.js";
import { LayoutGrid } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";
import { Starters } from "../welcome.js";

/** @param {{chat: import("../types.js").Chat, about: any}} props */
export function Capabilities({ chat, about }) {
  if (about.error) return html`<${Failure} error=${about.error} onRetry=${about.reload} />`;
  if (!about.data) return html`<${Loading} />`;
  /** @type {{title: string, description: string, starters: import("../types.js").Chip[]}[]} */
  const sections = about.data.sections;
  if (!sections.length) {
    return html`<${Empty} icon=${LayoutGrid}>
      ${gettext("No data has been opened to you yet. Ask an administrator for access.")}
    <//>`;
  }
  return sections.map(
    ({ title, description, starters }) => html`<section>
      <div>
        <h2>${title}</h2>
        <p class="muted small">${description}</p>
      </div>
      ${starters.length > 0 && html`<${Starters} chips=${starters} onPick=${chat.ask} />`}
    </section>`,
  );
}
