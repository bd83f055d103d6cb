// SQL that adds up rows which a join repeats is refused, until its owner says that it is meant.

import { api } from "copilot/lib/api.js";
import { useAction } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { Button } from "copilot/ui/button.js";
import { Failure } from "copilot/ui/status.js";
import { html } from "copilot/vendor/preact.js";

export const REPEATED_ROWS = "repeated_rows";

/** @param {{path: string, onDone: () => void}} props the path is a widget's or a favourite's */
export function AllowRepeats({ path, onDone }) {
  const { run, busy, error } = useAction();
  const confirm = () => run(() => api.post(`${path}/allow-repeats`).then(onDone));
  return html`<div class="board-repeats no-print">
    <${Button} disabled=${busy} onClick=${confirm}>${gettext("The repetition is meant")}<//>
    <${Failure} error=${error} />
  </div>`;
}
