// The chat: a header, over either the conversation or one of the sheets.

import { api } from "copilot/lib/api.js";
import { config } from "copilot/lib/config.js";
import { useLoad } from "copilot/lib/hooks.js";
import { isFramed, tellHost } from "copilot/lib/host.js";
import { gettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { IconButton } from "copilot/ui/button.js";
import { Failure, Loading } from "copilot/ui/status.js";
import {
  ArrowLeft,
  History,
  LayoutGrid,
  Settings2,
  SquarePen,
  Star,
  X,
} from "copilot/vendor/icons.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "copilot/vendor/preact.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { useHost } from "./host-link.js";
import { Transcript } from "./transcript.js";
import { Welcome } from "./welcome.js";

/** @type {Record<string, {title: string, icon: any, Body: any}>} */
const SHEETS = {
  capabilities: {
    title: gettext("What can I ask?"),
    icon: LayoutGrid,
    Body: lazy(async () => (await import("./sheets/capabilities.js")).Capabilities),
  },
  conversations: {
    title: gettext("Conversations"),
    icon: History,
    Body: lazy(async () => (await import("./sheets/conversations.js")).Conversations),
  },
  // It is the dashboards app's, where that is installed and switched on.
  saved: {
    title: gettext("Favourites and dashboards"),
    icon: Star,
    Body: lazy(async () => (await import(config.savedSheet)).Sheet),
  },
  settings: {
    title: gettext("Settings"),
    icon: Settings2,
    Body: lazy(async () => (await import("./sheets/settings.js")).Settings),
  },
};

/** @param {string} name */
const hasSheet = (name) => Object.hasOwn(SHEETS, name) && (name !== "saved" || config.savedSheet);

/** @import { Chat } from "./types.js" */

/** @param {{initial: import("copilot/lib/types.js").HostState}} props */
export function App({ initial }) {
  const composer = useRef(
    /** @type {import("./composer-types.js").ComposerHandle | null} */ (null),
  );
  const [sheetName, setSheetName] = useState("");
  const page = useHost(initial, {
    onFocus: (sheet = "") => (hasSheet(sheet) ? chat.show(sheet) : composer.current?.focus()),
    onEscape: () => (sheetName ? chat.show("") : tellHost("close")),
  });
  const [conversation, setConversation] = useState(
    () => new Conversation(() => page.current, initial.memory?.conversationId),
  );
  const [, setRevision] = useState(0);
  conversation.onChange = () => setRevision((count) => count + 1);
  useEffect(() => () => conversation.close(), [conversation]);

  const { url, record } = page.current;
  const about = useLoad(
    () => api.get("embed/v1/capabilities", { url, ...record }),
    [url, record?.model, record?.id],
  );

  /** @type {Chat} */
  const chat = {
    conversation,
    ask(prompt) {
      chat.show("");
      if (conversation.isBusy) chat.edit(prompt, []);
      else conversation.send(prompt);
    },
    open(id, prompt) {
      tellHost("remember", { conversationId: id ?? null });
      const opened = new Conversation(() => page.current, id);
      setConversation(opened);
      if (prompt) opened.send(prompt);
    },
    show(name) {
      setSheetName(name);
      if (!name) requestAnimationFrame(() => composer.current?.focus());
    },
    edit: (text, attachments) => composer.current?.fill(text, attachments),
    refresh: about.reload,
  };

  const sheet = SHEETS[sheetName];
  return html`
    <${Header} chat=${chat} sheetName=${sheetName} />
    <main>
      <div class="chat" inert=${Boolean(sheet)}>
        <${Body} key=${conversation.id} chat=${chat} about=${about} context=${page.current} />
        <${Composer} handle=${composer} conversation=${conversation} about=${about.data}
          memory=${initial.memory} />
      </div>
      ${sheet && html`<div class="sheet" key=${sheetName}><${sheet.Body} chat=${chat} about=${about} /></div>`}
    </main>`;
}

/** @param {{chat: Chat, about: any, context: object}} props */
function Body({ chat, about, context }) {
  const { turns, status, error, load } = chat.conversation;
  if (error) return html`<div class="centred"><${Failure} error=${error} onRetry=${load} /></div>`;
  if (turns.length) return html`<${Transcript} chat=${chat} />`;
  if (status === "loading") return html`<div class="centred"><${Loading} /></div>`;
  return html`<${Welcome} chat=${chat} about=${about} context=${context} />`;
}

/** @param {{chat: Chat, sheetName: string}} props */
function Header({ chat, sheetName }) {
  const heading = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    if (sheetName) heading.current?.focus();
  }, [sheetName]);

  const toggle = (/** @type {string} */ name) =>
    html`<${IconButton} icon=${SHEETS[name].icon} label=${SHEETS[name].title}
      aria-expanded=${name === sheetName} onClick=${() => chat.show(name === sheetName ? "" : name)} />`;

  function startAfresh() {
    chat.open();
    chat.show("");
  }

  return html`<header class="header">
    ${sheetName && html`<${IconButton} icon=${ArrowLeft} label=${gettext("Back")} onClick=${() => chat.show("")} />`}
    <h1 class="truncate" tabindex="-1" ref=${heading}>
      ${SHEETS[sheetName]?.title ?? (chat.conversation.title || gettext("Copilot"))}
    </h1>
    <nav>
      ${toggle("capabilities")}
      <${IconButton} icon=${SquarePen} label=${gettext("New chat")} onClick=${startAfresh} />
      ${toggle("conversations")}
      ${hasSheet("saved") && toggle("saved")}
      ${toggle("settings")}
    </nav>
    ${isFramed && html`<${IconButton} icon=${X} label=${gettext("Close")} onClick=${() => tellHost("close")} />`}
  </header>`;
}
