// The user's choice of provider and model, their own key, and their consent.

import { api } from "copilot/lib/api.js";
import { useAction } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { Field } from "copilot/ui/field.js";
import { Alert, Failure } from "copilot/ui/status.js";
import { html, useState } from "copilot/vendor/preact.js";

const PATH = "api/copilot/provider-config";
const OTHER_MODEL = "";

/** @typedef {{provider: string, model: string, baseUrl: string, apiKey: string, consent: boolean}} Draft */

/** What is saved for a provider; "" is the site's own choice. @param {any} config @param {string} id @returns {Draft} */
function draftFor(config, id) {
  const { saved, defaultModel = "" } = findProvider(config, id) ?? {};
  const { model, baseUrl = "", consent = false } = saved ?? {};
  return { provider: id, model: model || defaultModel, baseUrl, apiKey: "", consent };
}

/** @param {any} config */
const draftInUse = (config) => draftFor(config, config.isDefault ? "" : config.provider);

/** @param {any} config @param {string} id */
function findProvider(config, id) {
  return config.providers.find((/** @type {any} */ provider) => provider.id === id);
}

/** One that was saved earlier stays in sight, so that it can be removed. @param {any} provider */
const showsAddress = (provider) => provider.acceptsBaseUrl || Boolean(provider.saved?.baseUrl);

/** @param {{data: any, set: (config: object) => void, onSaved: () => void}} props */
export function ProviderForm({ data: config, set, onSaved }) {
  const [draft, setDraft] = useState(() => draftInUse(config));
  const [isChanged, setChanged] = useState(false);
  const [notice, setNotice] = useState("");
  const { run, busy, error } = useAction();
  const provider = findProvider(config, draft.provider);

  /** @param {Partial<Draft>} changes */
  function change(changes) {
    setDraft({ ...draft, ...changes });
    setChanged(true);
    setNotice("");
  }

  /** @param {object} body @param {string} done */
  async function put(body, done) {
    const saved = await api.put(PATH, body);
    set(saved);
    setNotice(done);
    onSaved();
    return saved;
  }

  /** A blank box keeps the saved key. @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const { apiKey, baseUrl, consent, ...rest } = draft;
    const before = draftFor(config, draft.provider);
    const hasMoved = baseUrl !== before.baseUrl;
    const body = {
      ...rest,
      ...(apiKey.trim() && { apiKey }),
      ...(provider && showsAddress(provider) && { baseUrl }),
      // A box that was left alone must not give again what another tab has withdrawn.
      ...((hasMoved || consent !== before.consent) && { consent }),
      // Whoever withdraws their consent to a provider is not choosing it.
      select: hasMoved || consent || !before.consent,
    };
    run(async () => {
      setDraft(draftInUse(await put(provider ? body : { provider: "" }, gettext("Saved."))));
      setChanged(false);
    });
  }

  const removeKey = () =>
    run(() =>
      put(
        { provider: draft.provider, apiKey: null, select: false },
        gettext("Your key was removed."),
      ),
    );
  const siteModel = config.default && `${config.default.label} · ${config.default.model}`;

  return html`<form class="stack" onSubmit=${submit}>
    <${Field} as="select" label=${gettext("Provider")} value=${draft.provider}
      hint=${provider ? "" : siteModel || gettext("This site has no model of its own yet.")}
      onChange=${(/** @type {any} */ event) => change(draftFor(config, event.target.value))}>
      <option value="">${gettext("This site’s default")}</option>
      ${config.providers.map((/** @type {any} */ { id, label }) => html`<option value=${id}>${label}</option>`)}
    <//>
    ${provider && html`<${ProviderFields} key=${provider.id} provider=${provider} draft=${draft} change=${change} />`}
    <${Failure} error=${error} />
    ${notice && !error && html`<${Alert} tone="success">${notice}<//>`}
    ${
      (isChanged || provider?.saved?.hasByokKey) &&
      html`<div class="actions">
        ${provider?.saved?.hasByokKey && html`<${Button} disabled=${busy} onClick=${removeKey}>${gettext("Remove my key")}<//>`}
        <${Button} type="submit" kind="primary" disabled=${busy || !isChanged}>${gettext("Save")}<//>
      </div>`
    }
  </form>`;
}

/** @typedef {{provider: any, draft: Draft, change: (changes: Partial<Draft>) => void}} FieldsProps */

/** @param {FieldsProps} props */
function ProviderFields({ provider, draft, change }) {
  const isAuthFile = provider.keyKind === "authJson";
  const keyIsKept = provider.saved?.hasByokKey && draft.baseUrl === provider.saved.baseUrl;
  const isOptional = provider.canUseServerKey && !draft.baseUrl;
  return html`
    <${ModelField} provider=${provider} draft=${draft} change=${change} />
    ${
      showsAddress(provider) &&
      html`<${Field} type="url" label=${gettext("Server address")} placeholder=${provider.url ? gettext("Optional") : "https://"} value=${draft.baseUrl}
        hint=${provider.acceptsBaseUrl ? "" : gettext("This site does not allow your own server, so nothing is sent to it. Clear the address, or choose another provider.")}
        onInput=${(/** @type {any} */ event) => change({ baseUrl: event.target.value, consent: false })} />`
    }
    ${
      provider.keyKind &&
      html`<${Field} as=${isAuthFile ? "textarea" : "input"} type=${isAuthFile ? null : "password"}
        autocomplete="new-password" spellcheck=${false} value=${draft.apiKey}
        label=${isAuthFile ? gettext("Contents of your auth.json") : gettext("Your own API key")}
        placeholder=${keyIsKept ? gettext("Saved. Type here to replace it.") : isOptional ? gettext("Optional") : ""}
        hint=${gettext("Stored encrypted, and never shown again.")}
        onInput=${(/** @type {any} */ event) => change({ apiKey: event.target.value })} />`
    }
    ${
      (provider.needsConsent || draft.baseUrl) &&
      html`<label class="check">
        <input type="checkbox" checked=${draft.consent} onChange=${() => change({ consent: !draft.consent })} />
        <span class="small">
          ${interpolate(
            gettext(
              "I agree that my questions, and the records needed to answer them, are sent to %(recipient)s. I can withdraw this at any time.",
            ),
            { recipient: draft.baseUrl || provider.label },
          )}
        </span>
      </label>`
    }`;
}

/** The provider's known models, or any other by name. @param {FieldsProps} props */
function ModelField({ provider, draft, change }) {
  /** @type {{label: string, models: {id: string, label: string}[]}[]} */
  const groups = provider.groups.filter((/** @type {any} */ group) => group.models.length);
  const [isTyped, setTyped] = useState(
    !groups.some(({ models }) => models.some(({ id }) => id === draft.model)),
  );

  /** @param {any} event */
  function pick({ target: { value } }) {
    setTyped(value === OTHER_MODEL);
    change({ model: value });
  }

  return html`
    ${
      groups.length > 0 &&
      html`<${Field} as="select" label=${gettext("Model")} value=${isTyped ? OTHER_MODEL : draft.model} onChange=${pick}>
        ${groups.map(
          ({ label, models }) =>
            html`<optgroup label=${label}>${models.map(({ id, label }) => html`<option value=${id}>${label}</option>`)}</optgroup>`,
        )}
        <option value=${OTHER_MODEL}>${gettext("Another model…")}</option>
      <//>`
    }
    ${
      isTyped &&
      html`<${Field} label=${gettext("Model name")} required spellcheck=${false} value=${draft.model}
        onInput=${(/** @type {any} */ event) => change({ model: event.target.value })} />`
    }`;
}
