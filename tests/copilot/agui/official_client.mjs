// Drives a turn and an approval with the official client, and prints what it made of them.
import { HttpAgent } from "@ag-ui/client";

const [url, token] = process.argv.slice(2);
const agent = new HttpAgent({ url, headers: { Authorization: `Bearer ${token}` } });
const outcomes = [];
const subscriber = { onRunFinishedEvent: ({ event }) => void outcomes.push(event.outcome) };

agent.addMessage({ id: "1", role: "user", content: "Make the draft's total 7" });
await agent.runAgent({}, subscriber);
const resume = outcomes[0].interrupts.map(({ id }) => ({
  interruptId: id,
  status: "resolved",
  payload: { approved: true },
}));
await agent.runAgent({ resume }, subscriber);

console.log(JSON.stringify({ outcomes, messages: agent.messages }));
