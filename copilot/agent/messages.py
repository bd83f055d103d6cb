"""What a conversation is made of, whichever provider reads it."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter


@dataclass(frozen=True)
class Image:
    attachment_id: str
    media_type: str
    # Filled from storage for a request; a stored message keeps the id alone.
    base64: Annotated[str, Field(exclude=True)] = field(default="", repr=False)


@dataclass(frozen=True)
class UserMessage:
    text: str
    # What the server knows at this turn, such as the date. It rides with the question and not in
    # the system prompt, because providers cache, and sign, everything before a message.
    preamble: str = ""
    images: tuple[Image, ...] = ()
    role: Literal["user"] = "user"

    @property
    def content(self) -> str:
        return "\n\n".join(part for part in (self.preamble, self.text) if part)


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON text as the model wrote it, which may not parse


@dataclass(frozen=True)
class Replay:
    """What a provider wants back unchanged, such as signatures. Only its author reads it."""

    author: str
    payload: str


@dataclass(frozen=True)
class AssistantMessage:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    replay: Replay | None = None
    role: Literal["assistant"] = "assistant"


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    name: str
    content: str
    is_error: bool = False
    role: Literal["tool"] = "tool"


Message = UserMessage | AssistantMessage | ToolResult

_messages = TypeAdapter(list[Annotated[Message, Field(discriminator="role")]])


def dump_messages(messages: list[Message]) -> str:
    return _messages.dump_json(messages).decode()


def load_messages(text: str) -> list[Message]:
    return _messages.validate_json(text)
