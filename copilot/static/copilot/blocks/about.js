// What stands behind a block's reading: its metrics' definitions, and its query as it was run.

import { gettext } from "copilot/lib/i18n.js";
import { Dialog } from "copilot/ui/dialog.js";
import { html } from "copilot/vendor/preact.js";

/** @param {import("./types.js").BlockProps & {onClose: () => void}} props */
export function About({ block, onClose }) {
  const { source, ran, reading, metrics = {} } = block;
  const isSql = source.tool === "query_db";
  const args = { ...source.args, ...ran };
  const query = isSql ? args.sql : `${source.tool} ${JSON.stringify(ran ?? args, null, 2)}`;
  const written = gettext(
    "This is written SQL. No shared definition stands behind it, so check that it means what you asked.",
  );
  const checked = gettext("This is written SQL, which a person has verified for this question.");
  const filtered = (block.conditions ?? []).flatMap(({ table, filters }) =>
    Object.entries(filters).map(([name, value]) => [`${table}.${name}`, JSON.stringify(value)]),
  );
  const parameters = Object.entries(isSql ? (args.params ?? {}) : {}).map(([name, value]) => [
    `:${name}`,
    JSON.stringify(value),
  ]);
  const definitions = Object.values(metrics).map(({ label, description, definition }) => [
    label,
    html`${description && html`<p>${description}</p>`}${definition && html`<code dir="ltr">${definition}</code>`}`,
  ]);
  return html`<${Dialog} title=${gettext("The query behind it")} onClose=${onClose} wide>
    <p dir="auto">${isSql ? (block.verified ? checked : written) : reading}</p>
    <${Terms} title=${gettext("Metrics")} terms=${definitions} />
    ${source.tool !== "sealed" && html`<pre dir="ltr" tabindex="0">${query}</pre>`}
    <${Terms} title=${gettext("Parameters")} terms=${parameters} />
    <${Terms} title=${gettext("Filters")} terms=${filtered} />
    <p class="muted small">${gettext("It reads only the records that you may see.")}</p>
  <//>`;
}

/** @param {{title: string, terms: any[][]}} props */
function Terms({ title, terms }) {
  if (!terms.length) return null;
  return html`<section class="block-terms">
    <h3>${title}</h3>
    <dl>${terms.map(([term, meaning]) => html`<dt dir="auto">${term}</dt><dd dir="auto">${meaning}</dd>`)}</dl>
  </section>`;
}
