// Where the user writes, and attaches images and files by picking, pasting or dropping them.

import { useFeature } from "copilot/lib/features.js";
import { tellHost } from "copilot/lib/host.js";
import { gettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { IconButton } from "copilot/ui/button.js";
import { Failure } from "copilot/ui/status.js";
import { ArrowUp, Paperclip, Square } from "copilot/vendor/icons.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "copilot/vendor/preact.js";

const DOUBLE_CLICK_MS = 500;

const attachments = () => import("./attachments.js");
const Tray = lazy(async () => (await attachments()).Tray);

/** @import { ComposerProps, Upload } from "./composer-types.js" */

/** @param {ComposerProps} props */
export function Composer({ handle, conversation, about, memory = {} }) {
  const input = useRef(/** @type {any} */ (null));
  const sentAt = useRef(-Infinity);
  const picker = useRef(/** @type {any} */ (null));
  const [text, setText] = useState("");
  const canAttach = useFeature("attach_files");
  const attached = useUploads(about?.images);
  const isDragging = useDrop(attached.add) && canAttach;
  const isTouch = matchMedia("(pointer: coarse)").matches;

  handle.current = {
    // On a phone, focus would raise the keyboard over the answer.
    focus: () => isTouch || input.current.focus(),
    fill(text, attachments) {
      setText((typed) => [typed, text].filter(Boolean).join("\n"));
      attached.set((uploads) => [...uploads, ...attachments.map((id) => ({ id }))]);
      input.current.focus();
    },
  };

  useLayoutEffect(() => {
    input.current.style.height = "";
    if (text) input.current.style.height = `${input.current.scrollHeight}px`;
  }, [text]);

  // Where the page does not tell its users apart, the server says whether the draft is this one's.
  const owner = about?.owner;
  const knowsUser = Boolean(memory.isPerUser || owner);
  useLayoutEffect(() => {
    if (!(memory.isPerUser || (owner && owner === memory.owner))) return;
    setText((typed) => [memory.draft, typed].filter(Boolean).join("\n"));
    attached.set((uploads) => [...(memory.uploads ?? []), ...uploads]);
  }, [knowsUser]);

  // A message that the server did not take is still there after signing in again, or a reload.
  const last = conversation.turns.at(-1);
  const refused = !text && last?.unsent && last.done ? last : null;
  const draft = refused?.message ?? text;
  const uploads = [
    ...(refused?.attachments ?? []).map((id) => ({ id })),
    ...attached.uploads,
  ].filter(({ id }) => id);
  useLayoutEffect(() => {
    if (knowsUser || draft) tellHost("remember", { draft, uploads, owner });
  }, [JSON.stringify([draft, uploads, owner])]);

  const ids = attached.uploads.map((upload) => upload.id ?? "");
  const canSend = !conversation.isBusy && ids.every(Boolean) && Boolean(text.trim() || ids.length);
  const canStop = conversation.isBusy && conversation.status !== "loading";

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (!canSend) return;
    conversation.send(text.trim() || attached.uploads[0].prompt || "", ids);
    setText("");
    attached.clear();
    handle.current.focus();
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    // Safari ends the composition before the Enter that confirms it, which then has the code 229.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !isComposing && !isTouch) submit(event);
  }

  /** Send and Stop take each other's place, so a double click's second half is for neither. @param {MouseEvent} event */
  function onClick(event) {
    event.preventDefault();
    if (event.detail > 1) return;
    if (!canStop) {
      sentAt.current = event.timeStamp;
      submit(event);
      // A second tap on a touch screen is not counted in `detail`.
    } else if (event.timeStamp - sentAt.current > DOUBLE_CLICK_MS) {
      conversation.stop().then(handle.current.focus);
    }
  }

  /** A spreadsheet copies a picture of its cells along with their text, and the text is meant. @param {ClipboardEvent} event */
  function onPaste({ clipboardData }) {
    if (clipboardData && !clipboardData.getData("text")) attached.add(clipboardData.files);
  }

  function onPick() {
    attached.add(picker.current.files);
    picker.current.value = "";
  }

  return html`<div class="composer-area">
    <${Failure} error=${attached.error} />
    <form class="composer ${isDragging ? "dragging" : ""}" onSubmit=${submit}>
      ${ids.length > 0 && html`<${Tray} uploads=${attached.uploads} onRemove=${attached.remove} onAnswer=${handle.current.focus} />`}
      <textarea ref=${input} rows="1" dir="auto" value=${text} aria-label=${gettext("Message")}
        placeholder=${isDragging ? gettext("Drop a file or an image here") : gettext("Ask anything…")}
        onInput=${() => setText(input.current.value)} onKeyDown=${onKeyDown} onPaste=${onPaste} />
      <div class="composer-tools">
        <input ref=${picker} type="file" accept="image/png,image/jpeg,image/webp,image/gif,.csv,.tsv,.xlsx" multiple hidden onChange=${onPick} />
        ${canAttach && html`<${IconButton} icon=${Paperclip} label=${gettext("Attach a file or an image")} onClick=${() => picker.current.click()} />`}
        ${about?.page && html`<span class="badge page" title=${gettext("The copilot knows which page you are on")}><span class="truncate">${about.page}</span></span>`}
        ${
          canStop
            ? html`<${IconButton} key="stop" class="icon-button send stop" icon=${Square} label=${gettext("Stop")}
                disabled=${conversation.status === "stopping"} onClick=${onClick} />`
            : html`<${IconButton} key="send" class="icon-button send" type="submit" icon=${ArrowUp} label=${gettext("Send")} disabled=${!canSend} onClick=${onClick} />`
        }
      </div>
    </form>
  </div>`;
}

/** @param {object} [rules] */
function useUploads(rules = {}) {
  const [uploads, set] = useState(/** @type {Upload[]} */ ([]));
  const [error, setError] = useState(/** @type {{message: string} | null} */ (null));
  const remove = (/** @type {Upload} */ upload) =>
    set((all) => all.filter((other) => other !== upload));

  /** @param {FileList} list */
  async function add([...files]) {
    if (files.length)
      (await attachments()).addFiles(files, uploads.length, rules, { set, setError });
  }

  function clear() {
    set([]);
    setError(null);
  }
  return { uploads, error, set, add, remove, clear };
}

/** Takes files dropped anywhere on the page. @param {(files: FileList) => void} onDrop */
function useDrop(onDrop) {
  const [isDragging, setDragging] = useState(false);
  const latest = useRef(onDrop);
  latest.current = onDrop;
  useEffect(() => {
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
      document.addEventListener(type, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        setDragging(type === "dragover");
        if (type === "drop") latest.current(event.dataTransfer.files);
      });
    }
  }, []);
  return isDragging;
}
