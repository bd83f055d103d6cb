"""What a turn tells its audience. `type` and the fields are the public wire format."""

from dataclasses import dataclass
from typing import Any, ClassVar


@dataclass(frozen=True)
class Event:
    type: ClassVar[str]

    def data(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class TextDelta(Event):
    type = "text_delta"
    text: str


@dataclass(frozen=True)
class ToolStarted(Event):
    type = "tool_use_start"
    id: str
    tool: str
    label: str
    params: Any
    running: bool = True


@dataclass(frozen=True)
class ToolFinished(Event):
    type = "tool_use_end"
    id: str
    tool: str
    params: Any
    ms: int
    result: Any
    ok: bool


@dataclass(frozen=True)
class BlockShown(Event):
    type = "block"
    block: dict[str, Any]

    def data(self) -> dict[str, Any]:
        return self.block


@dataclass(frozen=True)
class TokensUsed(Event):
    type = "usage"
    prompt: int
    completion: int
    total: int
    cached: int
    cache_write: int


@dataclass(frozen=True)
class Notice(Event):
    type = "warning"
    code: str
    message: str


@dataclass(frozen=True)
class Failure(Event):
    type = "error"
    code: str
    message: str
    details: dict[str, Any] | None = None

    def data(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, **(self.details or {})}


@dataclass(frozen=True)
class Chip:
    label: str
    prompt: str


@dataclass(frozen=True)
class TurnEnded(Event):
    type = "message_end"
    turn_id: str
    follow: tuple[Chip, ...] = ()

    def data(self) -> dict[str, Any]:
        follow = {"follow": [vars(chip) for chip in self.follow]} if self.follow else {}
        return {"turnId": self.turn_id, **follow}
