"""What travels between an app and its gateway: the loop's own request and events, as JSON."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter

from copilot.agent.events import Notice, TextDelta
from copilot.agent.messages import Message
from copilot.agent.model import Completion, ModelEvent, ToolSpec, Usage
from mcp_tools.encoding import dumps_plain

CHAT_PATH = "api/app/ai/chat"
PASS_PATH = "api/app/ai/token"

_EVENTS: dict[str, type[ModelEvent]] = {
    "text_delta": TextDelta,
    "warning": Notice,
    "usage": Usage,
    "completion": Completion,
}
_NAMES = {kind: name for name, kind in _EVENTS.items()}
_CODECS: dict[str, TypeAdapter[ModelEvent]] = {n: TypeAdapter(kind) for n, kind in _EVENTS.items()}


class ModelCall(BaseModel):
    system: str = ""
    messages: list[Annotated[Message, Field(discriminator="role")]] = Field(min_length=1)
    tools: list[ToolSpec] = []
    max_tokens: int | None = Field(None, ge=1)
    may_call_tools: bool = True
    output_schema: dict[str, Any] | None = None


class Pass(BaseModel):
    token: str = Field(pattern=r"^[\w.-]+$", repr=False)
    expires_in: int
    agent_endpoint: str


def frame(name: str, data: Any) -> bytes:
    return f"data: {dumps_plain({'type': name, 'data': data})}\n\n".encode()


def encode(event: ModelEvent) -> bytes:
    name = _NAMES[type(event)]
    return frame(name, _CODECS[name].dump_python(event, mode="json"))


def decode(name: str, data: Any) -> ModelEvent | None:
    """None for a kind of event that only a newer gateway knows."""
    return _CODECS[name].validate_python(data) if name in _CODECS else None
