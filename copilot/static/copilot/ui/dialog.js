// Modal dialogs, open for as long as they are rendered.

import { useAction } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { X } from "copilot/vendor/icons.js";
import { html, useId, useLayoutEffect, useRef } from "copilot/vendor/preact.js";
import { Button, IconButton } from "./button.js";
import { Failure } from "./status.js";

/** @param {{title: string, onClose: () => void, wide?: boolean, children?: any}} props */
export function Dialog({ title, onClose, wide, children }) {
  const id = useId();
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const opener = /** @type {HTMLElement | null} */ (document.activeElement);
    const element = dialog.current;
    element?.showModal();
    return () => {
      element?.close();
      opener?.focus();
    };
  }, []);
  return html`<dialog ref=${dialog} class="dialog card ${wide ? "wide" : ""}" aria-labelledby=${id}
    onCancel=${onClose}>
    <header>
      <h2 id=${id}>${title}</h2>
      <${IconButton} icon=${X} label=${gettext("Close")} onClick=${onClose} />
    </header>
    <div class="dialog-body stack">${children}</div>
  </dialog>`;
}

/**
 * A form that closes once `onSubmit` succeeds, and shows its error otherwise.
 * @param {{title: string, action: string, danger?: boolean, children?: any, onClose: () => void,
 *   onSubmit: (values: FormData) => Promise<unknown>}} props
 */
export function FormDialog({ title, action, danger, children, onSubmit, onClose }) {
  const { run, busy, error } = useAction();
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    const values = new FormData(/** @type {HTMLFormElement} */ (event.target));
    run(() => onSubmit(values).then(onClose));
  }
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <form class="stack" onSubmit=${submit}>
      ${children}
      <${Failure} error=${error} />
      <div class="actions">
        <${Button} onClick=${onClose}>${gettext("Cancel")}<//>
        <${Button} type="submit" kind=${danger ? "danger" : "primary"} disabled=${busy}>${action}<//>
      </div>
    </form>
  <//>`;
}
