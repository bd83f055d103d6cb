// The "Copilot" button and its shortcut. The panel and the chat are fetched when first opened.
// It all lives in shadow roots, out of reach of the host's styles.
//
// `window.Copilot` has open(sheet?), close(), toggle() and setRecord({model, id}).

(() => {
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const host = /** @type {any} */ (window);
  if (document.querySelector("copilot-launcher")) return;
  host.Copilot?.dispose(); // Turbo or htmx has replaced the page that it was on
  /** @type {CopilotLauncherOptions} */
  const options = JSON.parse(script.dataset.options ?? "{}");

  /** What outlasts a navigation, in this tab and for this login. Storage may be forbidden. */
  const memory = {
    key: `copilot:${options.login ?? options.root}`,
    /** @type {Record<string, any>} */
    values: {},
    load() {
      try {
        this.values = JSON.parse(sessionStorage.getItem(this.key) ?? "{}");
      } catch {}
    },
    /** @param {object} changes */
    save(changes) {
      Object.assign(this.values, changes);
      try {
        sessionStorage.setItem(this.key, JSON.stringify(this.values));
      } catch {}
    },
  };

  /** An element that stays hidden until its stylesheet is in. @param {string} name @param {Node[]} children */
  function isolated(name, ...children) {
    const element = document.createElement(name);
    const link = Object.assign(document.createElement("link"), {
      rel: "stylesheet",
      href: options.stylesheet,
      nonce: script.nonce,
    });
    element.hidden = true;
    link.addEventListener("load", () => element.removeAttribute("hidden"));
    element.attachShadow({ mode: "open" }).append(link, ...children);
    return element;
  }

  /** @param {string} src */
  function loadScript(src) {
    return new Promise((onload, onerror) => {
      const attributes = { src, onload, onerror, async: false, nonce: script.nonce };
      document.head.append(Object.assign(document.createElement("script"), attributes));
    });
  }

  const button = Object.assign(document.createElement("button"), {
    type: "button",
    textContent: options.title,
  });
  const launcher = isolated("copilot-launcher", button);
  /** @type {Promise<CopilotPanel> | null} */
  let panel = null;

  /**
   * @param {boolean} open
   * @param {boolean} [focus] false when a new page restores the panel
   * @param {string} [sheet]
   */
  async function setOpen(open, focus = true, sheet = "") {
    memory.save({ open });
    button.ariaExpanded = String(open);
    if (open) {
      panel ??= Promise.all(options.scripts.map(loadScript)).then(
        () => host.Copilot.createPanel({ options, memory, isolated, close: host.Copilot.close }),
        (error) => {
          panel = null; // so that the next click tries again
          setOpen(false);
          throw error;
        },
      );
    }
    (await panel)?.show(memory.values.open, focus, sheet);
    if (!open && focus) button.focus();
  }

  host.Copilot = {
    /** @param {unknown} [sheet] a name; as a listener it gets an event, which means none */
    open: (sheet) => setOpen(true, true, typeof sheet === "string" ? sheet : ""),
    close: () => setOpen(false),
    toggle: () => setOpen(!memory.values.open),
    dispose: async () => (await panel)?.show(false, false),
    /** For a single-page app. @param {CopilotOptions["record"]} [record] */
    async setRecord(record) {
      options.record = record;
      (await panel)?.frame.sendState();
    },
  };

  /** @param {Element} userTools */
  function joinAdminHeader(userTools) {
    // The admin sizes itself by the window, and would slide under a docked panel.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(`
      @media (min-width: 768px) { #header #user-tools { margin-inline-start: auto } }
      @media (max-width: 767px) {
        #header { position: relative }
        #header #branding { align-self: stretch; padding-inline-end: 104px }
      }
      [data-copilot-docked] #container { min-width: 0 }
      [data-copilot-narrow] :is(#nav-sidebar, #toggle-nav-sidebar) { display: none }
      [data-copilot-narrow] #main > #nav-sidebar + .content { max-width: 100% }
      [data-copilot-docked] .dashboard #content { width: auto; max-width: 600px }`);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    userTools.after(launcher);
  }

  function place() {
    const header = options.placement === "admin" && document.querySelector("#header #user-tools");
    const isInline = options.placement === "inline" && document.body.contains(script);
    launcher.dataset.placement = header ? "admin" : isInline ? "inline" : "floating";
    if (header) joinAdminHeader(header);
    else if (isInline) script.after(launcher);
    else document.body.append(launcher);
  }

  function listenForShortcut() {
    const key = options.shortcut;
    const isApple = /Mac|iP/.test(navigator.platform);
    button.ariaKeyShortcuts = `${isApple ? "Meta" : "Control"}+${key.toUpperCase()}`;
    button.title = `${options.title} (${isApple ? "⌘" : "Ctrl+"}${key.toUpperCase()})`;
    document.addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
      if (event.key !== key || event.defaultPrevented) return;
      event.preventDefault();
      host.Copilot.toggle();
    });
  }

  function start() {
    button.ariaExpanded = "false";
    button.addEventListener("click", host.Copilot.toggle);
    if (options.shortcut) listenForShortcut();
    place();
    memory.load();
    if (memory.values.open || history.state?.copilotSheet) setOpen(true, false);
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
