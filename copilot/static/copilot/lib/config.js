// What the server wrote into the page: see `FramePage.get_config`.

/** @type {{root: string, parents: string[], extensions: string[], csrfToken?: string} & Record<string, any>} */
export const config = JSON.parse(document.getElementById("copilot-config")?.textContent ?? "{}");
