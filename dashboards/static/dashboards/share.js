import { api } from "copilot/lib/api.js";
import { useLoad } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { Dialog, FormDialog } from "copilot/ui/dialog.js";
import { Field } from "copilot/ui/field.js";
import { Alert, Failure, Loading } from "copilot/ui/status.js";
import { html, useEffect, useState } from "copilot/vendor/preact.js";
import { pathOf } from "./paths.js";

/** @typedef {{id: number | string, name: string}} Target @typedef {"groups" | "users"} Kind */

const TYPING_PAUSE_MS = 200;

/** @param {import("./board.js").DialogProps} props */
export function Share({ dashboard, shelf, onClose }) {
  const path = `${pathOf(dashboard)}/share`;
  const audience = useLoad(() => api.get(path));
  const [typed, setTyped] = useState("");
  const [q, setQuery] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const found = useLoad(() => api.get("embed/v1/share-targets", { q }), [q]);
  const [changed, setChosen] = useState(/** @type {Record<Kind, Target[]> | null} */ (null));
  const title = gettext("Share this dashboard");
  if (!audience.data)
    return html`<${Dialog} title=${title} onClose=${onClose}>
      ${audience.error ? html`<${Failure} error=${audience.error} onRetry=${audience.reload} />` : html`<${Loading} />`}
    <//>`;

  /** @type {Record<Kind, Target[]>} */
  const chosen = changed ?? audience.data.named;
  const ids = (/** @type {Kind} */ kind) => chosen[kind].map(({ id }) => id);
  const save = () =>
    api.put(path, { users: ids("users"), groups: ids("groups") }).then(shelf.reload);

  /** Whoever is or was chosen stays in sight, whatever the search. @param {Kind} kind @param {string} legend */
  function list(kind, legend) {
    /** @type {Target[]} */
    const all = [...audience.data.named[kind], ...(found.data?.[kind] ?? []), ...chosen[kind]];
    const targets = [...new Map(all.map((target) => [target.id, target])).values()];
    /** @param {Target} target */
    function toggle(target) {
      const others = chosen[kind].filter(({ id }) => id !== target.id);
      setChosen({
        ...chosen,
        [kind]: ids(kind).includes(target.id) ? others : [...others, target],
      });
    }
    const box = (/** @type {Target} */ target) => html`<label key=${target.id} class="check">
      <input type="checkbox" checked=${ids(kind).includes(target.id)} onChange=${() => toggle(target)} />${target.name}
    </label>`;
    return (
      targets.length > 0 &&
      html`<fieldset><legend class="muted small">${legend}</legend>${targets.map(box)}</fieldset>`
    );
  }

  const isEmpty = found.data && !found.data.users.length && !found.data.groups.length;
  return html`<${FormDialog} title=${title} action=${gettext("Save")} onSubmit=${save} onClose=${onClose}>
    <${Alert} tone="warning">
      <p>${gettext("They will see its titles, filters and queries, with any names or amounts written in them. Their figures come only from records that they may see, and they cannot change it.")}</p>
    <//>
    <${Field} type="search" label=${gettext("Find people and groups")} maxlength="100" value=${typed}
      onInput=${(/** @type {any} */ event) => setTyped(event.target.value)}
      onKeyDown=${(/** @type {KeyboardEvent} */ event) => event.key === "Enter" && event.preventDefault()} />
    <div class="board-choices stack">${list("groups", gettext("Groups"))}${list("users", gettext("People"))}</div>
    ${isEmpty && html`<p class="muted">${gettext("Nobody was found to share with.")}</p>`}
    ${found.data?.truncated && html`<p class="muted small">${gettext("Only the first choices are listed.")}</p>`}
    <${Failure} error=${found.error} onRetry=${found.reload} />
  <//>`;
}
