"""Blocks and filters as a client receives them."""

from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from copilot.blocks.filters import Filter
from copilot.blocks.spec import DataType, Map, Source, Spec, Style
from mcp_tools.api import described_as
from mcp_tools.tables.columns import ColumnType

EXAMPLE_SPEC = {"type": "kpis", "title": "The answer", "sql": "SELECT 42 AS answer"}


class DataBlockJson(TypedDict):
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
    total: NotRequired[int | None]
    reading: NotRequired[str]
    metrics: NotRequired[dict[str, Any]]
    ran: NotRequired[dict[str, Any]]
    keys: NotRequired[list[Any]]
    totals: NotRequired[dict[str, Any]]
    notes: NotRequired[list[str]]
    notAdded: NotRequired[str]
    isDrilled: NotRequired[bool]
    hints: NotRequired[dict[str, Any]]
    alternatives: NotRequired[list[Any]]
    filteredBy: NotRequired[list[str]]
    filteredOn: NotRequired[dict[str, str]]
    conditions: NotRequired[list[Any]]
    verified: NotRequired[bool]
    verifiedBy: NotRequired[str]
    verifiedAt: NotRequired[str]


class CalloutBlockJson(TypedDict):
    id: str
    type: Literal["callout"]
    tone: str
    title: str
    text: str


class OptionJson(TypedDict):
    value: Any
    label: Any


class ChoicesJson(TypedDict):
    choices: list[OptionJson]
    truncated: bool


class OfferedFilterJson(TypedDict):
    name: str
    type: Literal["select", "search", "date_range"]
    label: str
    field: NotRequired[str]
    column: NotRequired[str]
    widgetFields: NotRequired[dict[str, str]]
    source: NotRequired[Source]
    default: NotRequired[Any]
    choices: NotRequired[list[OptionJson]]
    truncated: NotRequired[bool]
    error: NotRequired[str]


class DashboardBlockJson(TypedDict):
    id: str
    type: Literal["dashboard"]
    title: str
    blocks: list[DataBlockJson | CalloutBlockJson]
    filters: list[OfferedFilterJson]


class BlockOrErrorJson(TypedDict, total=False):
    block: DataBlockJson
    error: str
    message: str


BlockDict = Annotated[dict[str, Any], described_as(DataBlockJson)]
BlockOrErrorDict = Annotated[dict[str, Any], described_as(BlockOrErrorJson)]
OfferedFilterDict = Annotated[dict[str, Any], described_as(OfferedFilterJson)]
FilterDict = Annotated[dict[str, Any], described_as(Filter)]
SpecDict = Annotated[dict[str, Any], described_as(Spec)]
