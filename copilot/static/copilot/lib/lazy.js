import { Failure } from "copilot/ui/status.js";
import { html } from "copilot/vendor/preact.js";
import { useLoad } from "./hooks.js";
import { gettext } from "./i18n.js";

/** A component whose module is fetched when it is first shown. @param {() => Promise<any>} load */
export function lazy(load) {
  /** @type {any} */
  let Loaded;
  return (/** @type {object} */ props) => {
    const { error } = useLoad(async () => {
      Loaded ??= await load();
    });
    if (Loaded) return html`<${Loaded} ...${props} />`;
    const message = gettext("This could not be loaded. Reload the page to try again.");
    return error && html`<${Failure} error=${{ message }} />`;
  };
}
