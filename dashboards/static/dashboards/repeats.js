// SQL that adds up rows which a join repeats is refused, until its owner says that it is meant.

import { api } from "copilot/lib/api.js";
import { useAction } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { FormDialog } from "copilot/ui/dialog.js";
import { Failure } from "copilot/ui/status.js";
import { html } from "copilot/vendor/preact.js";

export const REPEATED_ROWS = "repeated_rows";

/**
 * For the owner of a shared widget, whose own rows may not repeat where a viewer's do.
 * @param {string} path @param {() => void} onDone
 */
export function allowingRepeats(path, onDone) {
  const confirm = () => api.post(`${path}/allow-repeats`).then(onDone);
  const text = gettext(
    "This query's joins can repeat rows that it adds up. Yours are not repeated, but a viewer whose rows are gets an error. If you confirm, every viewer gets figures that count such rows more than once.",
  );
  /** @param {{onClose: () => void}} props */
  const Dialog = ({ onClose }) => html`<${FormDialog} title=${gettext("Repeated rows")}
    action=${gettext("The repetition is meant")} onSubmit=${confirm} onClose=${onClose}><p>${text}</p><//>`;
  return { label: gettext("Allow repeated rows…"), Dialog };
}

/** @param {{path: string, onDone: () => void}} props the path is a widget's or a favourite's */
export function AllowRepeats({ path, onDone }) {
  const { run, busy, error } = useAction();
  const confirm = () => run(() => api.post(`${path}/allow-repeats`).then(onDone));
  return html`<div class="board-repeats no-print">
    <${Button} disabled=${busy} onClick=${confirm}>${gettext("The repetition is meant")}<//>
    <${Failure} error=${error} />
  </div>`;
}
