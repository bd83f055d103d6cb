// Where the user writes, and attaches images by picking, pasting or dropping them.

import { useFeature } from "copilot/lib/features.js";
import { tellHost } from "copilot/lib/host.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { IconButton } from "copilot/ui/button.js";
import { Failure } from "copilot/ui/status.js";
import { ArrowUp, ImagePlus, Square } from "copilot/vendor/icons.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "copilot/vendor/preact.js";

const Tray = lazy(async () => (await import("./pictures.js")).Tray);

/**
 * @typedef {{focus: () => void, fill: (text: string, attachments: string[]) => void}} ComposerHandle
 * @typedef {{id?: string, file?: File}} Upload without an id while it is on its way
 */

/** @param {{handle: {current: ComposerHandle}, conversation: import("./conversation.js").Conversation, about?: any, draft?: string}} props */
export function Composer({ handle, conversation, about, draft }) {
  const input = useRef(/** @type {any} */ (null));
  const picker = useRef(/** @type {any} */ (null));
  const [text, setText] = useState(draft ?? "");
  const canAttach = useFeature("attach_files");
  const images = useUploads(about?.images);
  const isDragging = useDrop(images.add) && canAttach;
  const isTouch = matchMedia("(pointer: coarse)").matches;

  handle.current = {
    // On a phone, focus would raise the keyboard over the answer.
    focus: () => isTouch || input.current.focus(),
    fill(text, attachments) {
      setText((typed) => [typed, text].filter(Boolean).join("\n"));
      images.set((uploads) => [...uploads, ...attachments.map((id) => ({ id }))]);
      input.current.focus();
    },
  };

  useLayoutEffect(() => {
    input.current.style.height = "";
    if (text) input.current.style.height = `${input.current.scrollHeight}px`;
  }, [text]);

  // A message that the server did not take is still there after signing in again, or a reload.
  const last = conversation.turns.at(-1);
  const kept = text || (last?.unsent && last.done ? last.message : "");
  useLayoutEffect(() => tellHost("remember", { draft: kept }), [kept]);

  const ids = images.uploads.map((upload) => upload.id ?? "");
  const canSend = !conversation.isBusy && ids.every(Boolean) && Boolean(text.trim() || ids.length);
  const canStop = conversation.isBusy && conversation.status !== "loading";

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (!canSend) return;
    conversation.send(text.trim() || gettext("What do you see in this image?"), ids);
    setText("");
    images.clear();
    handle.current.focus();
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing && !isTouch) submit(event);
  }

  /** A spreadsheet copies a picture of its cells along with their text, and the text is meant. @param {ClipboardEvent} event */
  function onPaste({ clipboardData }) {
    if (clipboardData && !clipboardData.getData("text")) images.add(clipboardData.files);
  }

  function onPick() {
    images.add(picker.current.files);
    picker.current.value = "";
  }

  return html`<div class="composer-area">
    <${Failure} error=${images.error} />
    <form class="composer ${isDragging ? "dragging" : ""}" onSubmit=${submit}>
      ${ids.length > 0 && html`<${Tray} uploads=${images.uploads} onRemove=${images.remove} />`}
      <textarea ref=${input} rows="1" dir="auto" value=${text} aria-label=${gettext("Message")}
        placeholder=${isDragging ? gettext("Drop an image here") : gettext("Ask anything…")}
        onInput=${() => setText(input.current.value)} onKeyDown=${onKeyDown} onPaste=${onPaste} />
      <div class="composer-tools">
        <input ref=${picker} type="file" accept="image/png,image/jpeg,image/webp,image/gif" multiple hidden onChange=${onPick} />
        ${canAttach && html`<${IconButton} icon=${ImagePlus} label=${gettext("Attach an image")} onClick=${() => picker.current.click()} />`}
        ${about?.page && html`<span class="badge page" title=${gettext("The copilot knows which page you are on")}><span class="truncate">${about.page}</span></span>`}
        ${
          canStop
            ? html`<${IconButton} key="stop" class="icon-button send stop" icon=${Square} label=${gettext("Stop")}
                disabled=${conversation.status === "stopping"} onClick=${() => conversation.stop().then(handle.current.focus)} />`
            : html`<${IconButton} key="send" class="icon-button send" type="submit" icon=${ArrowUp} label=${gettext("Send")} disabled=${!canSend} />`
        }
      </div>
    </form>
  </div>`;
}

/** @param {{max: number, refusal: string} | undefined} rules */
function useUploads(rules) {
  const [uploads, set] = useState(/** @type {Upload[]} */ ([]));
  const [error, setError] = useState(/** @type {{message: string} | null} */ (null));
  const remove = (/** @type {Upload} */ upload) =>
    set((all) => all.filter((other) => other !== upload));

  /** @param {FileList} files */
  function add(files) {
    if (!files.length) return;
    const { max = Infinity, refusal } = rules ?? {};
    const tooMany = uploads.length + files.length > max;
    const message =
      refusal ||
      (tooMany && interpolate(gettext("A message can have up to %(max)s images."), { max }));
    setError(message ? { message } : null);
    if (!refusal) [...files].slice(0, max - uploads.length).forEach(send);
  }

  /** @param {File} file */
  async function send(file) {
    const upload = { file };
    set((all) => [...all, upload]);
    try {
      const { id } = await (await import("./pictures.js")).uploadImage(file);
      set((all) => all.map((other) => (other === upload ? { id, file } : other)));
    } catch (/** @type {any} */ failure) {
      remove(upload);
      setError({ message: `${file.name}: ${failure.message}` });
    }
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
