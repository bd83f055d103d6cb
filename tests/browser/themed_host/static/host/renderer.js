import { registerBlock } from "copilot/blocks/index.js";
import { html } from "copilot/vendor/preact.js";

registerBlock("kpis", ({ block }) => html`<p class="block-padded">The host draws ${block.rows[0][0]}</p>`);
