"""What the loop asks of a model, and what it gets back."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, Protocol

from pydantic_core import to_json

from copilot.agent.events import Notice, TextDelta
from copilot.agent.messages import AssistantMessage, Message

_KEYS_BYTES = len('"name":"description":"input_schema":')


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    input_schema: dict[str, Any]

    @cached_property
    def size(self) -> int:
        """In bytes of JSON."""
        return len(to_json([self.name, self.description, self.input_schema])) + _KEYS_BYTES


@dataclass(frozen=True)
class ModelRequest:
    system: str
    messages: tuple[Message, ...]
    max_tokens: int
    tools: tuple[ToolSpec, ...] = ()
    # False on a turn's last step. The tools are still named, as some providers need them to read
    # the history; an adapter leaves them out where it can.
    may_call_tools: bool = True
    output_schema: dict[str, Any] | None = None  # a JSON Schema that the text must obey
    # The same prompt as one text, of which the local model writes the last statement. It keeps
    # to examples far better in that form than in a chat.
    unfinished: str = ""


@dataclass(frozen=True)
class Usage:
    """A call's tokens so far. Reports are cumulative: the last one counts."""

    prompt: int = 0  # includes the cached and the cache-written tokens
    completion: int = 0  # includes the reasoning tokens
    cached: int = 0
    cache_write: int = 0
    reasoning: int = 0
    cost: Decimal | None = None  # in US dollars, where the provider states it


@dataclass(frozen=True)
class Fork:
    """A token that the model nearly chose. It writes on from `unfinished` and `start`."""

    start: str  # the text up to and with that token
    probability: float
    is_whole: bool = False  # the token would have ended the text


@dataclass(frozen=True)
class Completion:
    message: AssistantMessage
    stop: Literal["end", "length", "refusal"] = "end"
    forks: tuple[Fork, ...] = ()  # only the local model tells them


ModelEvent = TextDelta | Notice | Usage | Completion


class ModelError(Exception):
    """A call failed. `message` is for the user, so it never repeats what the provider said."""

    # Whether the provider may have worked on the request, even if it has reported no usage.
    may_be_billed = False

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Model(Protocol):
    def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        """End with one `Completion` or raise `ModelError`. Closing the generator hangs up."""
        ...
