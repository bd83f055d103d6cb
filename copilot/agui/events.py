"""A turn's frames as the events of an AG-UI run."""

from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

from ag_ui import core
from ag_ui.encoder import EventEncoder

from copilot.agui.client_tools import HANDED_OVER
from copilot.conversations.frames import Frame
from copilot.conversations.models import Turn
from copilot.transports.sse import HEARTBEAT
from mcp_tools.encoding import dumps, to_json

Events = list[core.BaseEvent]

ANSWER_SCHEMA = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean"},
        "values": {"type": "object"},
        "skip": {"type": "array", "items": {"type": "integer"}},
    },
    "required": ["approved"],
}


async def encode(batches: AsyncGenerator[Events, None]) -> AsyncGenerator[bytes, None]:
    encoder = EventEncoder()
    async with aclosing(batches):
        async for events in batches:
            yield "".join(map(encoder.encode, events)).encode() or HEARTBEAT


class Translator:
    def __init__(self, given: core.RunAgentInput, client_tools: set[str]) -> None:
        self.thread_id, self.run_id = given.thread_id, given.run_id
        self.client_tools = client_tools
        self.cards: list[dict[str, Any]] = []
        self.still_pending: list[str] = []  # cards whose edited values were not valid
        self.failure: dict[str, Any] | None = None
        self._handed_over: list[str] = []
        self._usage: Counter[str] = Counter()
        self._is_stopped = False
        self._open_message = ""

    def started(self) -> core.BaseEvent:
        return core.RunStartedEvent(thread_id=self.thread_id, run_id=self.run_id)

    def translate(self, frame: Frame, turn: Turn) -> Iterator[core.BaseEvent]:
        data, message_id = frame.data, f"{turn.id}:{frame.seq}"
        if self._open_message and frame.type != "text_delta":
            yield core.TextMessageEndEvent(message_id=self._open_message)
            self._open_message = ""
        match frame.type:
            case "text_delta" if data["text"]:
                if not self._open_message:
                    self._open_message = message_id
                    yield core.TextMessageStartEvent(message_id=message_id, role="assistant")
                text = data["text"].encode(errors="replace").decode()
                yield core.TextMessageContentEvent(message_id=self._open_message, delta=text)
            case "tool_use_start":
                yield core.ToolCallStartEvent(
                    tool_call_id=data["id"],
                    tool_call_name=data["tool"],
                    parent_message_id=message_id,
                )
                yield core.ToolCallArgsEvent(tool_call_id=data["id"], delta=dumps(data["params"]))
                yield core.ToolCallEndEvent(tool_call_id=data["id"])
            case "tool_use_end":
                if data["tool"] in self.client_tools and data["result"] == HANDED_OVER:
                    self._handed_over.append(data["id"])
                else:
                    yield core.ToolCallResultEvent(
                        message_id=message_id,
                        tool_call_id=data["id"],
                        content=dumps(data["result"]),
                    )
            case "block" | "warning" | "confirm_progress" | "confirm_result":
                self._note(frame)
                yield core.CustomEvent(name=frame.type, value=data)
            case "message_end":
                yield core.CustomEvent(name=frame.type, value=data)
            case "usage":
                self._usage.update(data)
            case "error":
                self.failure = data

    def finished(self) -> core.BaseEvent:
        usage = [self._tokens()] if self._usage else None
        if failure := self.failure:
            return core.RunErrorEvent(code=failure["code"], message=failure["message"], usage=usage)
        outcome: core.RunFinishedOutcome
        if self.cards:
            outcome = core.RunFinishedInterruptOutcome(interrupts=list(map(_interrupt, self.cards)))
        elif self._is_stopped:
            outcome = core.RunFinishedCancelledOutcome()
        else:
            outcome = core.RunFinishedSuccessOutcome(
                pending_tool_call_ids=self._handed_over or None
            )
        return core.RunFinishedEvent(
            thread_id=self.thread_id, run_id=self.run_id, outcome=outcome, usage=usage
        )

    def _note(self, frame: Frame) -> None:
        data = frame.data
        if frame.type == "block" and data.get("type") == "confirm":
            self.cards.append(data)
        elif frame.type == "confirm_result" and data["status"] == "pending":
            self.still_pending.append(data["id"])
        elif frame.type == "warning" and data["code"] == "stopped":
            self._is_stopped = True

    def _tokens(self) -> core.TokenUsage:
        return core.TokenUsage(
            input_tokens=self._usage["prompt"],
            output_tokens=self._usage["completion"],
            total_tokens=self._usage["total"],
            cached_input_tokens=self._usage["cached"],
            cache_write_input_tokens=self._usage["cache_write"],
        )


def _interrupt(card: dict[str, Any]) -> core.Interrupt:
    card = to_json(card)
    return core.Interrupt(
        id=card["id"],
        reason="confirmation",
        message=card["title"],
        response_schema=ANSWER_SCHEMA,
        expires_at=card["expiresAt"],
        metadata={"card": card},
    )
