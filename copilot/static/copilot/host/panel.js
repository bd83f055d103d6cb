// The panel that holds the chat: docked and resizable beside the page, or all of a phone's screen.

(() => {
  const MIN_WIDTH = 340;
  const DEFAULT_WIDTH = 440;
  const KEY_STEP = 32;
  const phone = matchMedia("(max-width: 640px)");
  const pageStyle = new CSSStyleSheet();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, pageStyle];

  /** @param {string} tag @param {object} properties @param {(Node | string)[]} children @returns {any} */
  function create(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  const isOnOwnEntry = () => Boolean(history.state?.copilotSheet);

  class Panel {
    hasEntry = false;
    isOpen = false;
    wantsFocus = false;
    wantedSheet = "";
    /** @type {Element[]} */
    covered = [];

    /** @param {CopilotPanelSetup} setup */
    constructor({ options, memory, isolated, close }) {
      this.memory = memory;
      this.text = options.text;
      /** @type {CopilotFrameElement} */
      this.frame = create("copilot-frame", { options, memory: memory.values });
      this.grip = create("div", {
        className: "grip",
        tabIndex: 0,
        role: "separator",
        ariaLabel: this.text.resize,
        ariaOrientation: "vertical",
      });
      // The chat has a Close of its own, but it may be slow to come, or never come.
      const dismiss = create(
        "button",
        { className: "dismiss", ariaLabel: this.text.close, onclick: close },
        "×",
      );
      this.aside = create(
        "aside",
        { ariaLabel: options.title, hidden: true },
        this.grip,
        dismiss,
        this.frame,
      );
      this.notice = create("div", { className: "notice", role: "status" });
      this.element = isolated("copilot-panel", this.aside, this.notice);
      document.body.append(this.element);

      this.on("close", close);
      this.on("navigate", () => {
        this.hasEntry = false; // going back now would cancel the link
        if (phone.matches) close();
      });
      this.on("changed", () => this.offerRefresh());
      this.on("ready", () => this.onReady());
      this.on("remember", (values) =>
        memory.save({ ...values, isPerUser: Boolean(options.login) }),
      );
      this.makeResizable();
      window.addEventListener("popstate", this.followHistory);
      window.addEventListener("pageshow", this.followHistory);
      window.addEventListener("resize", () => this.element.isConnected && this.layOut());
    }

    /** @param {string} type @param {(detail: any) => void} listener */
    on(type, listener) {
      this.frame.addEventListener(`copilot:${type}`, (/** @type {any} */ event) =>
        listener(event.detail),
      );
    }

    /** Back closes a sheet, and Forward opens it again. */
    followHistory = () => {
      if (!this.element.isConnected || this.hasEntry === isOnOwnEntry()) return;
      this.hasEntry = !this.hasEntry;
      /** @type {any} */ (window).Copilot[this.hasEntry ? "open" : "close"]();
    };

    onReady() {
      this.aside.classList.add("ready");
      this.focusIfWanted();
    }

    /** @param {boolean} open @param {boolean} focus */
    show(open, focus, sheet = "") {
      if (this.isOpen && !open && this.hasEntry && isOnOwnEntry()) history.back();
      this.wantedSheet = sheet;
      this.isOpen = open;
      this.wantsFocus = open && focus;
      this.aside.hidden = !open;
      this.aside.classList.toggle("entering", focus);
      this.layOut();
      if (open) this.frame.sendState();
      if (this.aside.classList.contains("ready")) this.focusIfWanted();
    }

    focusIfWanted() {
      if (!this.wantsFocus) return;
      this.wantsFocus = false;
      this.frame.iframe.focus();
      this.frame.send("focus", { sheet: this.wantedSheet });
    }

    /** The page makes room for the panel while that leaves it a usable width. @param {number} [wanted] */
    layOut(wanted = this.memory.values.width ?? DEFAULT_WIDTH) {
      const max = Math.max(MIN_WIDTH, innerWidth - 120);
      const width = Math.round(Math.min(max, Math.max(MIN_WIDTH, wanted)));
      const isDocked = this.isOpen && innerWidth - width >= 640;
      const isSheet = this.isOpen && phone.matches;
      if (isSheet && !isOnOwnEntry()) history.pushState({ ...history.state, copilotSheet: 1 }, "");
      if (this.isOpen) this.hasEntry = isOnOwnEntry();
      const page = document.documentElement;
      page.toggleAttribute("data-copilot-docked", isDocked);
      page.toggleAttribute("data-copilot-narrow", isDocked && innerWidth - width < 1100);
      pageStyle.replaceSync(`:root {
        --copilot-docked-width: ${isDocked ? width : 0}px;
        ${isDocked ? "margin-inline-end: var(--copilot-docked-width);" : ""}
        ${isSheet ? "overflow: hidden;" : ""}
      }`);
      this.coverPage(isSheet);
      this.aside.classList.toggle("docked", isDocked);
      this.aside.style.setProperty("--width", `${width}px`);
      Object.assign(this.grip, { ariaValueMin: MIN_WIDTH, ariaValueMax: max, ariaValueNow: width });
      return width;
    }

    /** What a sheet covers is out of reach of the keyboard and of screen readers too. @param {boolean} isCovered */
    coverPage(isCovered) {
      for (const element of this.covered) element.removeAttribute("inert");
      const others = document.querySelectorAll("body > :not(copilot-panel, [inert])");
      this.covered = isCovered ? [...others] : [];
      for (const element of this.covered) element.setAttribute("inert", "");
    }

    makeResizable() {
      const { grip, aside } = this;
      const resize = (/** @type {number} */ width) =>
        this.memory.save({ width: this.layOut(width) });
      const isRtl = () => getComputedStyle(aside).direction === "rtl";
      grip.onpointerdown = (/** @type {PointerEvent} */ event) => {
        event.preventDefault();
        grip.setPointerCapture(event.pointerId);
        aside.classList.add("resizing");
      };
      grip.onlostpointercapture = () => aside.classList.remove("resizing");
      grip.onpointermove = (/** @type {PointerEvent} */ { pointerId, clientX }) => {
        if (!grip.hasPointerCapture(pointerId)) return;
        const { left, right } = aside.getBoundingClientRect();
        resize(isRtl() ? clientX - left : right - clientX);
      };
      grip.onkeydown = (/** @type {KeyboardEvent} */ event) => {
        const step = { ArrowLeft: KEY_STEP, ArrowRight: -KEY_STEP }[event.key];
        if (step) resize(aside.offsetWidth + (isRtl() ? -step : step));
      };
      grip.ondblclick = () => resize(DEFAULT_WIDTH);
    }

    /** Never reloads unasked, as a form may be half filled. A host that updates itself cancels the event. */
    offerRefresh() {
      if (!document.dispatchEvent(new CustomEvent("copilot:stale", { cancelable: true }))) return;
      const dismiss = () => this.notice.replaceChildren();
      this.notice.replaceChildren(
        this.text.changed,
        create(
          "button",
          { className: "refresh", onclick: () => location.reload() },
          this.text.refresh,
        ),
        create("button", { ariaLabel: this.text.dismiss, onclick: dismiss }, "×"),
      );
    }
  }

  /** @type {any} */ (window).Copilot.createPanel = (/** @type {CopilotPanelSetup} */ setup) =>
    new Panel(setup);
})();
