"""What a client sends to the chat, over any transport."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from copilot.conversations.models import CONVERSATION_KEY, Turn
from copilot.turns.decisions import Confirm, start_decision
from copilot.turns.question import Question
from copilot.turns.turn import ask
from mcp_tools import Caller
from mcp_tools.api import Body
from mcp_tools.bearer import localize, require_scope

ConversationId = Annotated[str, Field(pattern=f"^{CONVERSATION_KEY}$", max_length=64)]


class Record(Body):
    model: str = Field(max_length=200)
    id: int | Annotated[str, Field(max_length=200)]


class Context(Body):
    time_zone: str | None = None
    language: str | None = Field(None, max_length=35)
    url: str | None = Field(None, max_length=4000)
    record: Record | None = None


class ChatRequest(Body):
    message: str | None = None
    confirm: Confirm | None = None
    conversation_id: ConversationId | None = None
    request_id: str | None = Field(None, max_length=128)
    retry: bool = Field(False, description="The message repeats the last one, for another answer")
    context: Context | None = None
    attachments: list[Annotated[str, Field(max_length=64)]] | None = None

    @model_validator(mode="after")
    def has_one_purpose(self) -> Self:
        if (self.message is None) == (self.confirm is None):
            raise ValueError("send either “message” or “confirm”")
        return self


def start_turn(caller: Caller, request: ChatRequest) -> Turn:
    context = request.context or Context()
    localize(caller, context.time_zone, context.language)
    if request.confirm:
        return start_decision(
            caller, request.confirm, request.request_id or "", request.conversation_id or ""
        )
    require_scope(caller, "read")
    question = Question(
        request.message or "",
        conversation=request.conversation_id or "",
        request_id=request.request_id or "",
        is_retry=request.retry,
        page=context.model_dump(include={"url", "record"}, exclude_none=True),
        attachments=tuple(request.attachments or ()),
    )
    return ask(caller, question)
