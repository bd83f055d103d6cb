"""The events of a stream as a client receives them."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, Union

from pydantic import Discriminator, Field
from pydantic.alias_generators import to_pascal
from typing_extensions import TypeAliasType, TypedDict

from copilot.agent import events
from copilot.blocks.shapes import CalloutBlockJson, DashboardBlockJson, DataBlockJson
from copilot.turns.decisions import CardProgress
from mcp_tools.api.card_shapes import CardJson, CardStatus


class ConfirmResultJson(TypedDict):
    id: str
    ok: bool
    status: CardStatus
    message: str
    errors: NotRequired[dict[str, list[str]]]
    row: NotRequired[Annotated[int, Field(description="The row that the message is about")]]


class NoticeJson(TypedDict):
    code: str
    message: str
    resetAt: NotRequired[datetime | None]


class EndingJson(TypedDict):
    turnId: str
    follow: NotRequired[list[events.Chip]]


def frames(name: str, description: str, **data_by_type: Any) -> Any:
    """The union of `{type, data, seq}` for each type."""
    typed_dict: Any = TypedDict
    members = tuple(
        typed_dict(f"{to_pascal(kind)}Event", {"type": Literal[kind], "data": data, "seq": int})
        for kind, data in data_by_type.items()
    )
    union = Union[members]  # type: ignore[valid-type]  # noqa: UP007
    return TypeAliasType(
        name, Annotated[union, Field(discriminator="type", description=description)]
    )


EventJson = frames(
    "Event",
    "One frame of a turn. `seq` rises through the whole conversation.",
    text_delta=events.TextDelta,
    tool_use_start=events.ToolStarted,
    tool_use_end=events.ToolFinished,
    block=Annotated[
        DataBlockJson | CalloutBlockJson | DashboardBlockJson | CardJson, Discriminator("type")
    ],
    confirm_progress=CardProgress,
    confirm_result=ConfirmResultJson,
    usage=Annotated[events.TokensUsed, Field(description="`prompt` includes the cached tokens")],
    warning=NoticeJson,
    error=NoticeJson,
    message_end=EndingJson,
)
