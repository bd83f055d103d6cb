import { html, useId } from "copilot/vendor/preact.js";

/**
 * A labelled control with its hint and error. Other props go to the control.
 * @param {{label: string, as?: "input" | "select" | "textarea", hint?: string, error?: string}} props
 */
export function Field({ label, as = "input", hint, error, ...rest }) {
  const id = useId();
  const note = error || hint;
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <${as} id=${id} class="input" aria-invalid=${Boolean(error)}
      aria-describedby=${note ? `${id}-note` : null} ...${rest} />
    ${
      note &&
      html`<div id="${id}-note">
        ${error && html`<p class="field-error">${error}</p>`}
        ${hint && html`<p class="muted small">${hint}</p>`}
      </div>`
    }
  </div>`;
}
