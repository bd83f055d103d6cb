// <copilot-frame>: one of our pages in an iframe, given its token, theme and context by
// `postMessage`. lib/host.js is the other end. The files of this folder are classic scripts,
// because a module from another origin would need CORS on the static files.
//
// Its `data-options` are JSON from `copilot.pages.embedding.frame_options`. Every message from
// the page is raised on the element as a bubbling event, "copilot:close" for instance.

(() => {
  if (customElements.get("copilot-frame")) return;

  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const ADDRESS = "#dashboard/";

  /** Django's admin and Bootstrap name the theme in an attribute; Unfold and Tailwind in a class. */
  function currentTheme() {
    const { dataset, classList } = document.documentElement;
    const named = dataset.copilotTheme ?? dataset.theme ?? dataset.bsTheme;
    if (named === "dark" || named === "light") return named;
    if (classList.contains("dark")) return "dark";
    const { colorScheme } = getComputedStyle(document.documentElement);
    if (colorScheme === "dark") return "dark";
    const followsSystem = named === "auto" || colorScheme.includes("dark");
    return followsSystem && prefersDark.matches ? "dark" : "light";
  }

  /** A fragment that the host has a use for is left alone. @param {string} address */
  function keepInAddress(address) {
    if (location.hash && !location.hash.startsWith(ADDRESS)) return;
    const url = new URL(location.href);
    url.hash = address && ADDRESS + address;
    history.replaceState(history.state, "", url);
  }

  class CopilotFrame extends HTMLElement {
    iframe = document.createElement("iframe");
    /** @type {CopilotOptions} */
    options = /** @type {any} */ (null);
    /** What the page asked to have back after a navigation. */
    memory = {};
    #observer = new MutationObserver(() => this.sendState());

    connectedCallback() {
      this.options ??= JSON.parse(this.dataset.options ?? "{}");
      const { pageUrl, title } = this.options;
      Object.assign(this.iframe, { src: pageUrl, title, allow: "clipboard-write" });
      this.iframe.style.cssText = "display: block; width: 100%; height: 100%; border: 0";
      this.style.display = "block";
      this.append(this.iframe);
      window.addEventListener("message", this.#receive);
      window.addEventListener("hashchange", this.sendState);
      prefersDark.addEventListener("change", this.sendState);
      this.#observer.observe(document.documentElement, {
        attributeFilter: ["class", "data-theme", "data-bs-theme", "data-copilot-theme"],
      });
    }

    disconnectedCallback() {
      window.removeEventListener("message", this.#receive);
      window.removeEventListener("hashchange", this.sendState);
      prefersDark.removeEventListener("change", this.sendState);
      this.#observer.disconnect();
    }

    get #origin() {
      return new URL(this.iframe.src).origin;
    }

    /** @param {string} type @param {object} [detail] */
    send(type, detail) {
      // Until the page has spoken, the iframe may still hold a blank document of another origin.
      if (!this.dataset.connected) return;
      this.iframe.contentWindow?.postMessage({ ...detail, copilot: type }, this.#origin);
    }

    sendState = () => {
      const style = getComputedStyle(this);
      const variables = this.options.variables
        .map((name) => [name, style.getPropertyValue(name).trim()])
        .filter(([, value]) => value);
      this.dataset.theme = currentTheme();
      this.send("state", {
        theme: this.dataset.theme,
        variables: Object.fromEntries(variables),
        // The query string stays behind: it can hold anything.
        context: { url: location.origin + location.pathname, record: this.options.record },
        memory: this.memory,
        address: location.hash.startsWith(ADDRESS) ? location.hash.slice(ADDRESS.length) : "",
        root: new URL(this.options.root, location.href).href,
      });
    };

    /** @param {MessageEvent} event */
    #receive = async ({ source, origin, data }) => {
      if (source !== this.iframe.contentWindow || origin !== this.#origin || !data?.copilot) return;
      const { copilot: type, ...detail } = data;
      this.dataset.connected = "true";
      if (type === "state") this.sendState();
      if (type === "resize") this.style.height = `${Number(detail.height)}px`;
      if (type === "address") keepInAddress(String(detail.address));
      if (type === "token")
        this.send("token", await this.#grant().catch(() => ({ error: "offline" })));
      this.dispatchEvent(
        new CustomEvent(`copilot:${type}`, { detail, bubbles: true, composed: true }),
      );
    };

    async #grant() {
      const { tokenFunction, root, csrfToken = "", csrfCookie, login = "" } = this.options;
      if (tokenFunction) {
        const grant = await /** @type {any} */ (window)[tokenFunction]();
        return typeof grant === "string" ? { token: grant } : grant;
      }
      // Signing in again in another tab changes the cookie, which outdates the page's own token.
      const cookie = document.cookie.split("; ").find((pair) => pair.startsWith(`${csrfCookie}=`));
      const headers = { "X-CSRFToken": cookie?.split("=")[1] ?? csrfToken };
      const body = new URLSearchParams({ login });
      const response = await fetch(`${root}embed/session`, { method: "POST", headers, body });
      // A page in place of JSON is a refusal by the host, or else an outage.
      return response.json().catch(() => (response.status >= 500 ? { error: "offline" } : {}));
    }
  }

  customElements.define("copilot-frame", CopilotFrame);
})();
