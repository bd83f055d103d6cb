"""What a turn's script says to the loop, and what it hears back."""

import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

from copilot.agent.messages import ToolResult


@dataclass(frozen=True)
class ToolRequest:
    """Run this tool."""

    tool: str
    args: dict[str, Any]
    draft: str = ""  # kept in the history, for a follow-up


@dataclass(frozen=True)
class StepResult:
    ok: bool
    result: Any

    @classmethod
    def of(cls, message: ToolResult) -> "StepResult":
        return cls(not message.is_error, json.loads(message.content))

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


# It yields the tools to use, is sent their outcomes, and ends by yielding the answer.
Script = AsyncGenerator[ToolRequest | str, StepResult]
