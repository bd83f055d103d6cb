// `?home` shows only the home dashboard. With `?fit` the frame takes the height of its content.

import { connectHost, tellHost } from "copilot/lib/host.js";
import { h, render } from "copilot/vendor/preact.js";
import { followHost } from "./address.js";
import { HomePage, Page } from "./page.js";

const options = new URLSearchParams(location.search);
const { body, documentElement } = document;

function fitFrame() {
  body.classList.add("fit");
  new ResizeObserver(() => tellHost("resize", { height: body.offsetHeight + 1 })).observe(body);
  // The middle of a tall frame may be off the screen, so a dialog opens near what opened it.
  addEventListener(
    "click",
    (event) => {
      const target = /** @type {Element} */ (event.target);
      if (target.isConnected && !target.closest("dialog, [popover]"))
        body.style.setProperty("--opener", `${target.getBoundingClientRect().top}px`);
    },
    { capture: true },
  );
}

/** Without the host's variables too, which were chosen for a dark page. */
function printInLight() {
  /** @param {string} theme @param {string} variables */
  function apply(theme, variables) {
    documentElement.dataset.theme = theme;
    documentElement.style.cssText = variables;
    dispatchEvent(new Event("themechange"));
  }
  addEventListener("beforeprint", () => {
    if (documentElement.dataset.theme !== "dark") return;
    const variables = documentElement.style.cssText;
    apply("light", "");
    addEventListener("afterprint", () => apply("dark", variables), { once: true });
  });
}

followHost(await connectHost());
if (options.has("fit")) fitFrame();
printInLight();
render(
  h(options.has("home") ? HomePage : Page, {}),
  /** @type {Element} */ (document.getElementById("app")),
);
