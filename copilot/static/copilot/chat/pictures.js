// Attached images. They are private, so each is fetched with the token and shown from memory.

import { api } from "copilot/lib/api.js";
import { useLoad } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { IconButton } from "copilot/ui/button.js";
import { Dialog } from "copilot/ui/dialog.js";
import { X } from "copilot/vendor/icons.js";
import { html, useEffect, useState } from "copilot/vendor/preact.js";

/** @typedef {import("./composer.js").Upload} Upload */

// The server keeps no image whose shorter side is longer than this.
const MAX_BREADTH = 2000;

/** @param {File} file @returns {Promise<{id: string}>} */
export async function uploadImage(file) {
  const form = new FormData();
  // The server says what is wrong with a file that the browser cannot decode.
  const content = file.type === "image/jpeg" ? await shrink(file).catch(() => file) : file;
  form.append("file", content, file.name);
  return api.post("embed/v1/attachments", form);
}

/** A phone's photo is slow to send, and may be more than a proxy lets through. @param {File} file */
async function shrink(file) {
  const photo = await createImageBitmap(file);
  try {
    const scale = MAX_BREADTH / Math.min(photo.width, photo.height);
    if (scale >= 1) return file;
    const canvas = new OffscreenCanvas(photo.width * scale, photo.height * scale);
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.imageSmoothingQuality = "high";
    context.drawImage(photo, 0, 0, canvas.width, canvas.height);
    return await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
  } finally {
    photo.close();
  }
}

/** Shows the stored image, and not the chosen file, since that is what the model sees. @param {Upload} props */
export function Picture({ id, file }) {
  const [enlarged, setEnlarged] = useState(false);
  const { data: url, error } = useLoad(async () =>
    URL.createObjectURL(await (await api.fetch(`embed/v1/attachments/${id}`)).blob()),
  );
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);

  const name = file?.name ?? gettext("Attached image");
  if (!url)
    return html`<span class="picture muted small">${error && gettext("Image unavailable")}</span>`;
  return html`
    <button type="button" class="picture" onClick=${() => setEnlarged(true)}><img src=${url} alt=${name} /></button>
    ${
      enlarged &&
      html`<${Dialog} wide title=${name} onClose=${() => setEnlarged(false)}>
        <img class="enlarged" src=${url} alt=${name} />
      <//>`
    }`;
}

/** The images of the message being written. @param {{uploads: Upload[], onRemove: (upload: Upload) => void}} props */
export function Tray({ uploads, onRemove }) {
  return html`<div class="pictures tray">
    ${uploads.map(
      (upload) => html`<div key=${upload.file ?? upload.id}>
        ${upload.id ? html`<${Picture} ...${upload} />` : html`<span class="picture" role="status" aria-label=${gettext("Uploading")}><span class="spinner" /></span>`}
        <${IconButton} icon=${X} label=${gettext("Remove image")} onClick=${() => onRemove(upload)} />
      </div>`,
    )}
  </div>`;
}
