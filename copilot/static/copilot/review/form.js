// Joins the review page's form to the editor in its frame, which is editor.js.

(() => {
  const form = /** @type {HTMLFormElement} */ (document.getElementById("review"));
  const field = /** @type {HTMLInputElement} */ (form.elements.namedItem("block"));
  const verify = /** @type {HTMLButtonElement} */ (form.querySelector('[value="verified"]'));
  const frame = /** @type {any} */ (form.querySelector("copilot-frame"));

  /** @param {string} spec as JSON, or empty */
  const edit = (spec) => frame?.send("edit", { spec: spec ? JSON.parse(spec) : null });

  verify.disabled = true;
  form.addEventListener("copilot:ready", () => edit(field.value));
  // Only what the reviewer has seen the result of can be verified.
  form.addEventListener("copilot:shown", (/** @type {any} */ { detail }) => {
    verify.disabled = !detail.spec;
    if (detail.spec) field.value = JSON.stringify(detail.spec);
  });
  form.addEventListener("click", (/** @type {any} */ { target }) => {
    if (!target.dataset.block) return;
    edit(target.dataset.block);
    frame?.scrollIntoView({ block: "nearest" });
  });
  // Enter in a field would press the first button that submits, and publish the wording.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
  });
})();
