"""Widgets, favourites and dashboards as a client receives them."""

from typing import Annotated, Any, NotRequired

from typing_extensions import TypedDict

from copilot.blocks.shapes import (
    BlockOrErrorJson,
    FilterDict,
    OfferedFilterDict,
    SpecDict,
)
from copilot.blocks.spec import DataType
from mcp_tools.api import described_as


class WidgetJson(TypedDict):
    id: int
    title: str
    type: DataType


class FavoriteJson(WidgetJson):
    note: str
    block: SpecDict


class PlacementJson(TypedDict):
    widgetId: int
    x: int
    y: int
    w: int
    h: int


class DashboardJson(TypedDict):
    id: int
    version: int
    title: str
    layout: list[PlacementJson]
    widgets: list[WidgetJson]
    filters: list[FilterDict]
    isHome: bool
    canEdit: bool
    isShared: bool
    owner: str | None


class RenderedWidgetJson(BlockOrErrorJson):
    id: int
    title: str
    mayRepeat: NotRequired[bool]


class RenderingJson(TypedDict):
    widgets: list[Annotated[dict[str, Any], described_as(RenderedWidgetJson)]]
    filters: list[OfferedFilterDict]


class TargetJson(TypedDict):
    id: int | str
    name: str


class TargetsJson(TypedDict):
    users: list[TargetJson]
    groups: list[TargetJson]


class FoundTargetsJson(TargetsJson):
    truncated: bool


class ShareJson(TypedDict):
    users: list[int | str]
    groups: list[int | str]
    named: TargetsJson
