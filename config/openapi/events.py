"""Blocks, and the events of a stream."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, RootModel, create_model
from pydantic.alias_generators import to_pascal

from copilot.blocks.spec import DataType, Map, Source, Style
from mcp_tools.api import Body
from mcp_tools.tables.columns import ColumnType

Moment = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
CardStatus = Literal[
    "pending", "running", "applied", "rejected", "expired", "stale", "failed", "unknown"
]


class DataBlock(Body):
    """A spec, and the rows that it gave this user. Decimals and very large integers are strings."""

    id: str
    version: int
    type: DataType
    title: str
    source: Source
    map: Map
    style: Style
    columns: list[str]
    types: list[ColumnType]
    rows: list[list[Any]]
    truncated: bool
    total: int | None = None
    reading: str = ""
    metrics: dict[str, Any] = {}
    ran: dict[str, Any] = {}
    keys: list[Any] = []
    totals: dict[str, Any] = {}
    notes: list[str] = []
    not_added: str = ""
    is_drilled: bool = False
    hints: dict[str, Any] = {}
    alternatives: list[Any] = []
    filtered_by: list[str] = []
    filtered_on: dict[str, str] = {}
    conditions: list[Any] = []


class CalloutBlock(Body):
    id: str
    type: Literal["callout"]
    tone: str
    title: str
    text: str


class Option(Body):
    value: Any
    label: Any


class OfferedFilter(Body):
    name: str
    type: Literal["select", "search", "date_range"]
    label: str
    default: Any = None
    choices: list[Option] = []
    truncated: bool = False
    error: str = ""


class DashboardBlock(Body):
    id: str
    type: Literal["dashboard"]
    title: str
    blocks: list[DataBlock | CalloutBlock]
    filters: list[OfferedFilter]


class CardField(Body):
    k: str
    v: Any
    label: str
    type: str
    editable: bool
    before: Any = None
    currency_field: str | None = None
    choices: list[Option] = []


class CardItem(Body):
    tool: str
    title: str
    danger: bool
    fields: list[CardField]
    effects: list[str]


class Card(CardItem):
    """A proposed write. Answer it with `confirm` on the chat's route."""

    id: str
    type: Literal["confirm"]
    status: CardStatus
    items: list[CardItem] = []
    expires_at: Moment


class Chip(Body):
    label: str
    prompt: str


class Text(Body):
    text: str


class ToolUse(Body):
    id: str
    tool: str
    params: Any


class ToolStart(ToolUse):
    label: str
    running: bool


class ToolEnd(ToolUse):
    ok: bool
    ms: int
    result: Any


class ConfirmResult(Body):
    id: str
    ok: bool
    status: CardStatus
    message: str
    errors: dict[str, list[str]] = {}


class Tokens(BaseModel):
    prompt: int = Field(description="With the cached tokens")
    completion: int
    total: int
    cached: int
    cache_write: int


class Notice(Body):
    code: str
    message: str
    reset_at: Moment | None = None


class Ending(Body):
    turn_id: str
    follow: list[Chip] = []


class BlockOrError(Body):
    block: DataBlock | None = None
    error: str = ""
    message: str = ""


class RenderedWidget(BlockOrError):
    id: int
    title: str


Block = Annotated[DataBlock | CalloutBlock | DashboardBlock | Card, Field(discriminator="type")]


def _frames(name: str, description: str, **data_by_type: Any) -> type[BaseModel]:
    """The union of `{type, data, seq}` for each type."""
    frames = []
    for kind, data in data_by_type.items():
        fields: dict[str, Any] = {"type": Literal[kind], "data": data, "seq": int}
        frames.append(create_model(f"{to_pascal(kind)}Event", **fields))
    root = (reduce(or_, frames), Field(discriminator="type"))
    return create_model(name, __base__=RootModel, __doc__=description, root=root)


Event: Any = _frames(
    "Event",
    "One frame of a turn. `seq` rises through the whole conversation.",
    text_delta=Text,
    tool_use_start=ToolStart,
    tool_use_end=ToolEnd,
    block=Block,
    confirm_result=ConfirmResult,
    usage=Tokens,
    warning=Notice,
    error=Notice,
    message_end=Ending,
)
RenderEvent = _frames(
    "RenderEvent",
    "One part of a dashboard, sent when it is ready.",
    widget=RenderedWidget,
    filter=OfferedFilter,
)


class GatewayEvent(BaseModel):
    """One frame of a model call. The last is `completion` or `error`. See docs/gateway.md."""

    type: Literal["text_delta", "usage", "warning", "error", "completion"]
    data: dict[str, Any]


class AgUiEvent(BaseModel, extra="allow"):
    """An event of AG-UI 1.0. Cards are interrupts, and blocks are custom events."""

    type: str
