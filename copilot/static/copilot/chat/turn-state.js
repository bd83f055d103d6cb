// A turn as the page shows it, built from its events alike when they stream and when they are stored.

/** @import { Part, Step, Turn } from "./types.js" */

/** Returns a new turn, so that the old ones can skip rendering. @param {Turn} turn @param {Part} event @returns {Turn} */
export function applyEvent(turn, { type, data }) {
  const { parts } = turn;
  const last = parts.at(-1);
  /** @type {(type: string, data: any) => Turn} */
  const put = (type, data) => ({ ...turn, parts: [...parts, { type, data }] });
  /** @type {(data: any) => Turn} */
  const amend = (data) => ({ ...turn, parts: parts.with(-1, { type: last?.type ?? "", data }) });

  switch (type) {
    case "text_delta":
      if (last?.type === "text") return amend(last.data + data.text);
      return data.text.trim() ? put("text", data.text) : turn;
    case "tool_use_start":
      // Its chips are all that there is to see of it.
      return data.tool === "suggest_next" ? turn : { ...turn, parts: startStep(parts, data) };
    case "tool_use_end":
      return { ...turn, parts: parts.map((part) => finishStep(part, data)) };
    case "block":
    case "warning":
    case "error":
      return put(type, data);
    case "confirm_progress":
    case "confirm_result":
      return { ...turn, outcome: data };
    case "message_end":
      return { ...turn, ...data, done: true };
    default:
      return turn;
  }
}

/** A turn's steps share one line, where the first of them began. @param {Part[]} parts @param {Step} step */
function startStep(parts, step) {
  const at = parts.findIndex((part) => part.type === "steps");
  if (at < 0) return [...parts, { type: "steps", data: [step] }];
  const added = parts.with(at, { type: "steps", data: [...parts[at].data, step] });
  // What is written after the step is a new paragraph.
  return parts.at(-1)?.type === "text" ? [...added, { type: "pause", data: {} }] : added;
}

/** @param {Part} part @param {Step} ended */
function finishStep(part, ended) {
  if (part.type !== "steps") return part;
  const finish = (/** @type {Step} */ step) =>
    step.id === ended.id && step.ok === undefined ? { ...step, ...ended } : step;
  return { ...part, data: part.data.map(finish) };
}

/** The other turns are decisions on cards. @param {Turn} turn */
export const isQuestion = (turn) => Boolean(turn.message || turn.attachments.length);

/** @param {Turn} turn */
export function answerText(turn) {
  return turn.parts
    .flatMap((part) => (part.type === "text" ? [part.data.trim()] : []))
    .join("\n\n");
}

/** Whether an event tells of a write, approved or low in risk. @param {Part} event */
export function isChange({ type, data }) {
  if (type === "confirm_result") return data.ok && data.status === "applied";
  const { created, updated, deleted } = (type === "tool_use_end" && data.result) || {};
  return [created, updated, deleted].includes(true);
}
