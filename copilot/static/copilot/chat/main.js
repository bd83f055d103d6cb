import { connectHost } from "copilot/lib/host.js";
import { h, render } from "copilot/vendor/preact.js";
import { App } from "./app.js";

render(
  h(App, { initial: await connectHost() }),
  /** @type {Element} */ (document.getElementById("app")),
);
