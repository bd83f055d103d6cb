import { gettext, interpolate } from "copilot/lib/i18n.js";
import { FormDialog } from "copilot/ui/dialog.js";
import { Field } from "copilot/ui/field.js";
import { html } from "copilot/vendor/preact.js";

/** @param {{label?: string, name?: string, initial?: string}} props */
export function TitleField({ label = gettext("Title"), name = "title", initial, ...rest }) {
  return html`<${Field} label=${label} name=${name} defaultValue=${initial} dir="auto"
    required pattern=".*\\S.*" maxlength="200" autocomplete="off" ...${rest} />`;
}

/** @param {{title: string, action?: string, initial?: string, onSubmit: (title: string) => Promise<unknown>, onClose: () => void}} props */
export function TitleDialog({ action = gettext("Save"), initial, onSubmit, ...rest }) {
  const submit = (/** @type {FormData} */ form) => onSubmit(String(form.get("title")));
  return html`<${FormDialog} action=${action} onSubmit=${submit} ...${rest}>
    <${TitleField} initial=${initial} autofocus />
  <//>`;
}

/** @param {{title: string, name: string, children?: any, onSubmit: () => Promise<unknown>, onClose: () => void}} props */
export function DeleteDialog({ name, children, ...rest }) {
  return html`<${FormDialog} danger action=${gettext("Delete")} ...${rest}>
    <p>${interpolate(gettext("“%(title)s” will be deleted. This cannot be undone."), { title: name })}</p>
    ${children}
  <//>`;
}
