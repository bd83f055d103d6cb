"""What the loop asks of its tools, and how much of a result the model gets."""

import json
from dataclasses import dataclass
from typing import Any, Protocol

from copilot.agent.events import Chip
from copilot.agent.messages import ToolCall
from copilot.agent.model import ToolSpec

TRUNCATION_NOTE = (
    "Only the first part of the result is shown. Give no total, count or statistic of this part "
    "as the whole's: compute it with a query."
)


@dataclass(frozen=True)
class ToolReply:
    ok: bool
    result: Any  # plain JSON
    blocks: tuple[dict[str, Any], ...] = ()
    follow: tuple[Chip, ...] = ()
    ends_turn: bool = False
    is_reusable: bool = False  # a later call may name this result

    @classmethod
    def error(cls, code: str, message: str) -> "ToolReply":
        return cls(False, {"error": code, "message": message})


class Tools(Protocol):
    specs: tuple[ToolSpec, ...]

    async def identify(self, name: str, args: Any) -> tuple[str, str, Any]:
        """What people are shown of a call: its tool's canonical name, its label and arguments."""
        ...

    async def call(self, call_id: str, name: str, args: Any) -> ToolReply:
        """A failure is a reply, never an exception."""
        ...


def arguments_of(call: ToolCall) -> Any:
    """Text that does not parse stays text, which every tool refuses."""
    try:
        return json.loads(call.arguments) if call.arguments.strip() else {}
    except (ValueError, RecursionError):
        return call.arguments


def capped(result: Any, max_chars: int) -> str:
    """The result as JSON of at most about this length: its first records, marked as such."""
    text = _dumps(result)
    if len(text) <= max_chars:
        return text
    whole = result if isinstance(result, dict) else {"items": result}
    lists = [key for key, value in whole.items() if isinstance(value, list)]
    if lists:
        key = max(lists, key=lambda key: len(_dumps(whole[key])))
        records = whole[key]
        marker = {"shown": len(records), "of": len(records), "note": TRUNCATION_NOTE}
        room = max_chars - len(_dumps({**whole, key: [], "_truncated": marker}))
        shown = 0
        while shown < len(records) and (room := room - len(_dumps(records[shown])) - 1) >= 0:
            shown += 1
        if shown:
            return _dumps({**whole, key: records[:shown], "_truncated": {**marker, "shown": shown}})
    # Quoting the text again can double its length.
    beginning = text[: max(max_chars - len(TRUNCATION_NOTE) - 50, 0) // 2]
    return _dumps({"beginning": beginning, "_truncated": {"note": TRUNCATION_NOTE}})


def _dumps(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()
