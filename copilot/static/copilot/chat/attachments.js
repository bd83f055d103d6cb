// What is attached to a message: uploading it, and showing it before and after it is sent.

import { api } from "copilot/lib/api.js";
import { useLoad } from "copilot/lib/hooks.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { Button, IconButton } from "copilot/ui/button.js";
import { Alert } from "copilot/ui/status.js";
import { X } from "copilot/vendor/icons.js";
import { html } from "copilot/vendor/preact.js";
import { Picture, shrink } from "./pictures.js";
import { Spreadsheet } from "./spreadsheet.js";

/**
 * @typedef {import("./composer-types.js").Upload} Upload
 * @typedef {{set: (change: (all: Upload[]) => Upload[]) => void, setError: (error: {message: string} | null) => void}} Uploads
 */

const SPREADSHEET = /\.(csv|tsv|txt|xls[xm]?|ods)$/i;

/** @param {File[]} files @param {number} attached @param {{max?: number, refusal?: string}} rules @param {Uploads} uploads */
export function addFiles(files, attached, { max = Infinity, refusal }, uploads) {
  const tooMany = interpolate(gettext("A message can have up to %(max)s attachments."), { max });
  const unknown = gettext("Attach an image, or a CSV or XLSX file.");
  let room = max - attached;
  uploads.setError(null);
  for (const file of files) {
    const isFile = SPREADSHEET.test(file.name);
    const isImage = !file.type || file.type.startsWith("image/");
    const denial = isImage ? refusal : `${file.name}: ${unknown}`;
    const message = (!isFile && denial) || (room-- < 1 && tooMany);
    if (message) uploads.setError({ message });
    else {
      const prompt = isFile
        ? gettext("What is in this file?")
        : gettext("What do you see in this image?");
      const upload = { name: file.name, isFile, prompt };
      uploads.set((all) => [...all, upload]);
      send(file, upload, {}, uploads);
    }
  }
}

/** A file that can be read in two ways comes back with a question, and is sent again with the answer.
 * @param {File} file @param {Upload} upload @param {Record<string, string>} answers @param {Uploads} uploads */
async function send(file, upload, answers, uploads) {
  /** @type {(old: Upload, ...next: Upload[]) => void} */
  const swap = (old, ...next) =>
    uploads.set((all) => all.flatMap((other) => (other === old ? next : [other])));
  const form = new FormData();
  // The server says what is wrong with a photo that the browser cannot decode.
  const content = file.type === "image/jpeg" ? await shrink(file).catch(() => file) : file;
  form.append("file", content, file.name);
  for (const [field, value] of Object.entries(answers)) form.append(field, value);
  try {
    swap(upload, { ...upload, id: (await api.post("embed/v1/attachments", form)).id });
  } catch (/** @type {any} */ { code, message, body }) {
    if (code !== "ambiguous_file") {
      swap(upload);
      return uploads.setError({ message: `${file.name}: ${message}` });
    }
    /** @param {string} value */
    function answer(value) {
      swap(asked, upload);
      send(file, upload, { ...answers, [body.field]: value }, uploads);
    }
    const asked = { ...upload, question: { message, options: body.options, answer } };
    swap(upload, asked);
  }
}

/** It is private, so it is fetched with the token. An image is shown as it was stored, which is what the model sees.
 * @param {Upload & {isOpen?: boolean}} props */
export function Attachment({ id, name, isOpen }) {
  const { data, error } = useLoad(async () => {
    const response = await api.fetch(`embed/v1/attachments/${id}`);
    const isImage = response.headers.get("Content-Type")?.startsWith("image/");
    return isImage ? response.blob() : response.json();
  });
  if (!data)
    return html`<span class="picture muted small">${error && gettext("Unavailable")}</span>`;
  return data instanceof Blob
    ? html`<${Picture} image=${data} name=${name} />`
    : html`<${Spreadsheet} ...${data} isOpen=${isOpen} />`;
}

/** The attachments of the message being written. @param {{uploads: Upload[], onRemove: (upload: Upload) => void, onAnswer: () => void}} props */
export function Tray({ uploads, onRemove, onAnswer }) {
  /** @param {Upload} upload */
  function content(upload) {
    if (upload.id) return html`<${Attachment} ...${upload} isOpen />`;
    if (!upload.question)
      return html`<span class="picture" role="status" aria-label=${gettext("Uploading")}><span class="spinner" /></span>`;
    const { message, options, answer } = upload.question;
    /** @param {string} value */
    function choose(value) {
      answer(value);
      onAnswer();
    }
    return html`<${Alert} tone="warning">
      <p><strong>${upload.name}</strong></p>
      <p>${message}</p>
      <div class="remedies">
        ${options.map(({ value, label }) => html`<${Button} onClick=${() => choose(value)}>${label}<//>`)}
      </div>
    <//>`;
  }
  return html`<div class="pictures tray">
    ${uploads.map(
      (upload) => html`<div key=${upload.id ?? upload}>
        ${content(upload)}
        <${IconButton} icon=${X} label=${upload.isFile ? gettext("Remove file") : gettext("Remove image")} onClick=${() => onRemove(upload)} />
      </div>`,
    )}
  </div>`;
}
