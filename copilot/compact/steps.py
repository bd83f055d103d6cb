"""What a turn's script asks for, and what it hears back."""

import json
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar

from copilot.agent.messages import ToolResult
from copilot.agent.model import ModelRequest


@dataclass(frozen=True)
class DraftRequest:
    """Ask the model. The answer is its `Completion`."""

    request: ModelRequest
    label: str  # what the user sees meanwhile


@dataclass(frozen=True)
class ToolRequest:
    """Run this tool. The answer is a `StepResult`."""

    tool: str
    args: dict[str, Any]


@dataclass(frozen=True)
class StepResult:
    id: str
    ok: bool
    result: Any

    @classmethod
    def of(cls, message: ToolResult) -> "StepResult":
        return cls(message.call_id, not message.is_error, json.loads(message.content))

    @property
    def error(self) -> str:
        return str(self.result.get("message", ""))

    @property
    def rows(self) -> list[list[Any]]:
        """A long result's first rows."""
        return self.result.get("rows", [])  # type: ignore[no-any-return]

    @property
    def row_count(self) -> int | None:
        """Unknown where not even one row was short enough to be read."""
        if "_truncated" in self.result:
            return self.result["_truncated"].get("of")  # type: ignore[no-any-return]
        return len(self.rows)

    @property
    def is_empty(self) -> bool:
        return self.row_count == 0 or (self.row_count == 1 and set(self.rows[0]) == {None})


T = TypeVar("T")
Steps = Generator[DraftRequest | ToolRequest, Any, T]
