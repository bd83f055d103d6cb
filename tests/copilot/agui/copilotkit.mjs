// Does with CopilotKit's own client what its chat does, and prints what the user would see.
import { HttpAgent } from "@ag-ui/client";
import { CopilotKitCore } from "@copilotkit/core";

const [url, token, mode] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${token}` };
const errors = [];

async function open() {
  const core = new CopilotKitCore(
    mode === "runtime"
      ? { runtimeUrl: url, headers }
      : { agents__unsafe_dev_only: { default: new HttpAgent({ url, headers }) }, headers },
  );
  core.subscribe({ onError: ({ error }) => void errors.push(error.message) });
  while (!core.getAgent("default") && core.runtimeConnectionStatus !== "error") await pause();
  const agent = core.getAgent("default");
  agent.threadId = "thread/1";
  return { core, agent };
}

const pause = () => new Promise((done) => setTimeout(done, 10));
const texts = (agent) => agent.messages.map(({ content }) => content).filter(Boolean);
globalThis.window = { location: new URL(url) }; // it asks for `/info` only in a browser
const { core, agent } = await open();
const seen = { errors, version: core.runtimeVersion };

/** Cuts the list after `keep` messages, as its chat does, and sends one. */
function send(keep, id, content) {
  agent.setMessages([...agent.messages.slice(0, keep), { id, role: "user", content }]);
  return core.runAgent({ agent });
}

if (mode === "runtime") await core.connectAgent({ agent });
await send(0, "m1", "First");
await send(2, "m2", "Second");
await send(2, "m2", "Second"); // regenerated
await send(2, "m2", "Edited");

const slow = send(4, "m3", "Slow");
while (!texts(agent).at(-1).startsWith("Thinking")) await pause();
core.stopAgent({ agent });
await slow;
const status = new URL("/embed/v1/conversations", url);
const [{ id }] = (await (await fetch(status, { headers })).json()).conversations;
await (await fetch(`${status}/${id}/events`, { headers })).text(); // ends when the turn does

core.addSuggestionsConfig({ instructions: "About invoices", maxSuggestions: 2 });
core.reloadSuggestions("default");
while (core.getSuggestions("default").isLoading) await pause();
seen.suggestions = core.getSuggestions("default").suggestions.map(({ message }) => message);
seen.texts = texts(agent);

if (mode === "runtime") {
  const reloaded = await open();
  await reloaded.core.connectAgent({ agent: reloaded.agent });
  seen.reloaded = texts(reloaded.agent);
}
console.log(JSON.stringify(seen));
