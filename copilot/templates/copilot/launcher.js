// Starts the launcher on another site's page, where our URLs have to be absolute.
(() => {
  const tag = document.currentScript;
  const absolute = (url) => new URL(url, tag.src).href;
  const options = {{ options }};
  const { tokenFunction = "getCopilotToken", placement = "floating", model, id, user } = tag.dataset;
  const script = document.createElement("script");
  script.src = absolute({{ launcher }});
  script.nonce = tag.nonce;
  script.dataset.options = JSON.stringify({
    ...options,
    pageUrl: absolute(options.pageUrl),
    root: absolute(options.root),
    stylesheet: absolute(options.stylesheet),
    scripts: options.scripts.map(absolute),
    record: model && id ? { model, id } : undefined,
    login: user,
    tokenFunction,
    placement,
  });
  tag.after(script);
})();
