// Earlier conversations: search, resume, rename, archive and delete.

import { api } from "copilot/lib/api.js";
import { useAction, useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate, language } from "copilot/lib/i18n.js";
import { Button, Icon } from "copilot/ui/button.js";
import { FormDialog } from "copilot/ui/dialog.js";
import { Field } from "copilot/ui/field.js";
import { Menu } from "copilot/ui/menu.js";
import { Empty, Failure, Loading } from "copilot/ui/status.js";
import { Archive, ArchiveRestore, History, Pencil, Search, Trash2 } from "copilot/vendor/icons.js";
import { html, useEffect, useRef, useState } from "copilot/vendor/preact.js";

/**
 * @typedef {{id: string, title: string, updatedAt: string}} Summary
 * @typedef {import("../types.js").Chat} Chat
 */

const PATH = "embed/v1/conversations";
const SEARCH_DELAY_MS = 200;

/** @param {{chat: Chat}} props */
export function Conversations({ chat }) {
  const [typed, setTyped] = useState("");
  const [q, setQuery] = useState("");
  const [archived, setArchived] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), SEARCH_DELAY_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const tab = (/** @type {boolean} */ value, /** @type {string} */ label) =>
    html`<button type="button" aria-pressed=${archived === value} onClick=${() => setArchived(value)}>${label}</button>`;

  return html`<section>
    <div class="search">
      <${Icon} icon=${Search} />
      <input class="input" type="search" maxlength="200" aria-label=${gettext("Search conversations")}
        placeholder=${gettext("Search conversations")} onInput=${(/** @type {any} */ event) => setTyped(event.target.value)} />
    </div>
    <div class="segments">${tab(false, gettext("Recent"))}${tab(true, gettext("Archived"))}</div>
    <${Results} key=${archived} chat=${chat} q=${q} archived=${archived} />
  </section>`;
}

/** @param {{chat: Chat, q: string, archived: boolean}} props */
function Results({ chat, q, archived }) {
  const list = useLoad(() => api.get(PATH, { q, archived }), [q]);
  const paging = useAction();
  if (list.error) return html`<${Failure} error=${list.error} onRetry=${list.reload} />`;
  if (!list.data) return html`<${Loading} />`;

  /** @type {{conversations: Summary[], next?: string}} */
  const { conversations, next } = list.data;
  if (!conversations.length && !next) {
    const nothing = archived
      ? gettext("Nothing is archived.")
      : gettext("Your conversations will appear here.");
    return html`<${Empty} icon=${q ? Search : History}>${q ? gettext("No conversation matches your search.") : nothing}<//>`;
  }

  async function showMore() {
    const page = await api.get(PATH, { q, archived, cursor: next });
    list.set({ next: page.next, conversations: [...conversations, ...page.conversations] });
  }

  /** @param {Summary} old @param {Summary[]} replacements */
  const replace = (old, ...replacements) =>
    list.set({
      next,
      conversations: conversations.flatMap((one) => (one === old ? replacements : one)),
    });

  return html`
    <ul class="rows">
      ${conversations.map(
        (
          summary,
        ) => html`<${Row} key=${summary.id} summary=${summary} archived=${archived} chat=${chat}
          onRenamed=${(/** @type {string} */ title) => replace(summary, { ...summary, title })}
          onGone=${() => replace(summary)} />`,
      )}
    </ul>
    <${Failure} error=${paging.error} />
    ${next && html`<${Button} disabled=${paging.busy} onClick=${() => paging.run(showMore)}>${gettext("Show more")}<//>`}`;
}

/** @param {{summary: Summary, archived: boolean, chat: Chat, onRenamed: (title: string) => void, onGone: () => void}} props */
function Row({ summary, archived, chat, onRenamed, onGone }) {
  const row = useRef(/** @type {any} */ (null));
  const [dialog, setDialog] = useState("");
  const { run, error } = useAction();
  const path = `${PATH}/${encodeURIComponent(summary.id)}`;
  const title = summary.title || gettext("Untitled");
  const isOpen = chat.conversation.id === summary.id;

  function resume() {
    if (!isOpen) chat.open(summary.id);
    chat.show("");
  }

  /** @param {FormData} values */
  async function rename(values) {
    const renamed = await api.patch(path, { title: values.get("title") });
    if (isOpen) chat.conversation.title = renamed.title;
    onRenamed(renamed.title);
    chat.refresh();
  }

  /** The focus would otherwise go with the row, and a keyboard would start again from the top. */
  function leave() {
    const neighbour = row.current?.nextElementSibling ?? row.current?.previousElementSibling;
    onGone();
    requestAnimationFrame(() => neighbour?.querySelector("button").focus());
  }

  async function remove() {
    await api.delete(path);
    if (isOpen) chat.open();
    leave();
  }

  const actions = [
    { label: gettext("Rename"), icon: Pencil, onSelect: () => setDialog("rename") },
    {
      label: archived ? gettext("Restore") : gettext("Archive"),
      icon: archived ? ArchiveRestore : Archive,
      onSelect: () => run(() => api.patch(path, { archived: !archived }).then(leave)),
    },
    { label: gettext("Delete"), icon: Trash2, danger: true, onSelect: () => setDialog("delete") },
  ];
  const onClose = () => setDialog("");

  return html`<li class="conversation-row" ref=${row}>
    <button type="button" class="resume" aria-current=${isOpen} onClick=${resume}>
      <span class="truncate">${title}</span>
      <time class="muted small" datetime=${summary.updatedAt}>${when(new Date(summary.updatedAt))}</time>
    </button>
    <${Menu} label=${interpolate(gettext("Actions for %(title)s"), { title })} items=${actions} />
    <${Failure} error=${error} />
    ${
      dialog === "rename" &&
      html`<${FormDialog} title=${gettext("Rename conversation")} action=${gettext("Save")} onSubmit=${rename} onClose=${onClose}>
        <${Field} label=${gettext("Title")} name="title" defaultValue=${summary.title} maxlength="200" required autofocus />
      <//>`
    }
    ${
      dialog === "delete" &&
      html`<${FormDialog} danger title=${gettext("Delete this conversation?")} action=${gettext("Delete")} onSubmit=${remove} onClose=${onClose}>
        <p>${interpolate(gettext("The conversation “%(title)s” will be deleted. This cannot be undone."), { title })}</p>
      <//>`
    }
  </li>`;
}

/** The time for today, the day for this year, and else the whole date. @param {Date} date */
function when(date) {
  const now = new Date();
  if (date.toDateString() === now.toDateString())
    return date.toLocaleTimeString(language, { timeStyle: "short" });
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString(language, { day: "numeric", month: "short", year });
}
