// Tests the preferences as they are typed. The page stays, since a key would not come back with it.

(() => {
  const panel = document.getElementById("test-connection");
  if (!panel) return;
  const button = /** @type {HTMLInputElement} */ (panel.querySelector("input"));
  const list = /** @type {HTMLElement} */ (panel.querySelector("ul"));
  const { url = "", tenant = "", waiting = "", failed = "" } = panel.dataset;

  /** @param {[string, string][]} messages each with its level */
  function show(messages) {
    const items = messages.map(([className, textContent]) =>
      Object.assign(document.createElement("li"), { className, textContent }),
    );
    list.replaceChildren(...items);
  }

  button.addEventListener("click", async () => {
    const body = new FormData(button.form ?? undefined);
    if (!body.has("tenant")) body.set("tenant", tenant);
    button.disabled = true;
    show([["info", waiting]]);
    try {
      const headers = { Accept: "application/json" };
      const response = await fetch(url, { method: "POST", body, headers });
      show((await response.json()).messages);
    } catch {
      show([["error", failed]]);
    } finally {
      button.disabled = false;
    }
  });
})();
