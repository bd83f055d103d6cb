// The user's own settings: model, usage and memories.

import { api } from "copilot/lib/api.js";
import { useFeature } from "copilot/lib/features.js";
import { useAction, useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate, language } from "copilot/lib/i18n.js";
import { Icon, IconButton } from "copilot/ui/button.js";
import { Failure, Loading } from "copilot/ui/status.js";
import { ExternalLink, Trash2 } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";
import { ProviderForm } from "./provider-form.js";

/** @param {{chat: import("../types.js").Chat, about: any}} props */
export function Settings({ chat, about }) {
  const serversUrl = about.data?.mcpServersUrl;
  const appsUrl = about.data?.connectedAppsUrl;
  const [canChoose, hasMemory] = [useFeature("choose_provider"), useFeature("use_memory")];
  return html`
    ${canChoose && html`<${Section} title=${gettext("Who answers")} path="api/copilot/provider-config" Body=${ProviderForm} onSaved=${chat.refresh} />`}
    <${Section} title=${gettext("Usage")} path="api/copilot/usage" Body=${Usage} />
    ${hasMemory && html`<${Section} title=${gettext("Memories")} path="api/copilot/memories" Body=${Memories} />`}
    ${
      appsUrl &&
      html`<section class="divided links">
        <h2>${gettext("Access to your account")}</h2>
        <a href=${appsUrl} target="_top">${gettext("Connected apps")}<${Icon} icon=${ExternalLink} /></a>
      </section>`
    }
    ${
      serversUrl &&
      html`<section class="divided links">
        <h2>${gettext("Administration")}</h2>
        <a href=${serversUrl} target="_top">${gettext("MCP servers")}<${Icon} icon=${ExternalLink} /></a>
      </section>`
    }`;
}

/** Each loads by itself, so that one failure leaves the others. @param {{title: string, path: string, Body: any}} props */
function Section({ title, path, Body, ...rest }) {
  const { data, error, reload, set } = useLoad(() => api.get(path));
  return html`<section class="divided">
    <h2>${title}</h2>
    <${Failure} error=${error} onRetry=${reload} />
    ${data ? html`<${Body} data=${data} set=${set} ...${rest} />` : !error && html`<${Loading} />`}
  </section>`;
}

/** @param {{data: any}} props */
function Usage({ data: { today, month, limits, free } }) {
  const meters = [...limits];
  if (free) {
    const text = interpolate(gettext("%(used)s of %(limit)s questions"), free);
    meters.push({
      ...free,
      text,
      label: gettext("Free models today"),
      percent: (100 * free.used) / free.limit,
    });
  }
  return html`
    <dl class="figures">
      <${Figure} label=${gettext("Today")} ...${today} />
      <${Figure} label=${gettext("This month")} ...${month} />
    </dl>
    ${meters.map((meter) => html`<${Meter} ...${meter} />`)}
    <p class="muted small">
      ${gettext("A token is about three quarters of a word.")} ${!meters.length && gettext("You have no limit.")}
    </p>`;
}

/** @param {{label: string, tokens: number, cost: string | null}} props */
function Figure({ label, tokens, cost }) {
  const count = tokens.toLocaleString(language, { notation: "compact" });
  const price = Number(cost).toLocaleString(language, { style: "currency", currency: "USD" });
  return html`<div>
    <dt class="muted small">${label}${Number(cost) >= 0.005 && ` · ${price}`}</dt>
    <dd>${interpolate(gettext("%(count)s tokens"), { count })}</dd>
  </div>`;
}

/** @param {{label: string, text: string, percent: number, resetAt: string | null}} props */
function Meter({ label, text, percent, resetAt }) {
  const tone = percent >= 100 ? "error" : percent >= 80 ? "warning" : "info";
  const time =
    resetAt &&
    new Date(resetAt).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
  return html`<div class="meter ${tone}">
    <div><span>${label}</span><span class="muted">${Math.round(percent)}%</span></div>
    <progress max="100" value=${Math.min(percent, 100)} aria-label=${label} />
    <p class="muted small">${text}<br />${time && interpolate(gettext("Resets %(time)s"), { time })}</p>
  </div>`;
}

/** @typedef {{id: string, text: string, source: string}} Memory */

/** @param {{data: {memories: Memory[]}, set: (data: object) => void}} props */
function Memories({ data: { memories }, set }) {
  const { run, busy, error } = useAction();

  /** @param {Memory} memory */
  async function forget(memory) {
    await api.delete(`api/copilot/memories/${memory.id}`);
    set({ memories: memories.filter((other) => other !== memory) });
  }

  return html`
    <p class="muted small">
      ${
        memories.length
          ? gettext("The copilot keeps these in mind when it answers you.")
          : gettext("Nothing yet. Say “remember that…” and it will appear here.")
      }
    </p>
    <ul class="rows">
      ${memories.map(
        (memory) => html`<li class="memory-row" key=${memory.id}>
          <div>
            <p>${memory.text}</p>
            ${memory.source === "learned" && html`<p class="muted small">${gettext("Learned from your decisions")}</p>`}
          </div>
          <${IconButton} icon=${Trash2} label=${interpolate(gettext("Forget: %(text)s"), memory)}
            disabled=${busy} onClick=${() => run(() => forget(memory))} />
        </li>`,
      )}
    </ul>
    <${Failure} error=${error} />`;
}
