// Attached images.

import { gettext } from "copilot/lib/i18n.js";
import { Dialog } from "copilot/ui/dialog.js";
import { html, useEffect, useState } from "copilot/vendor/preact.js";

// The server keeps no image whose shorter side is longer than this.
const MAX_BREADTH = 2000;

/** A phone's photo is slow to send, and may be more than a proxy lets through. @param {File} file */
export async function shrink(file) {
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

/** @param {{image: Blob, name?: string}} props */
export function Picture({ image, name = gettext("Attached image") }) {
  const [enlarged, setEnlarged] = useState(false);
  const [url] = useState(() => URL.createObjectURL(image));
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return html`
    <button type="button" class="picture" onClick=${() => setEnlarged(true)}><img src=${url} alt=${name} /></button>
    ${
      enlarged &&
      html`<${Dialog} wide title=${name} onClose=${() => setEnlarged(false)}>
        <img class="enlarged" src=${url} alt=${name} />
      <//>`
    }`;
}
