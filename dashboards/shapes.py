"""Widgets, favourites, dashboards and subscriptions as a client receives them."""

from datetime import datetime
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


class OutcomeJson(TypedDict):
    outcome: str
    label: str
    count: int
    at: datetime


class WordsJson(TypedDict):
    schedule: str
    next: str
    condition: str | None


class SubscriptionJson(TypedDict):
    id: int
    title: str
    dashboardId: int | None
    widgetId: int | None
    schedule: dict[str, Any]
    timeZone: str
    values: dict[str, Any]
    condition: dict[str, Any] | None
    nextAt: datetime
    words: WordsJson
    owner: str
    canEdit: bool
    users: list[int | str]
    groups: list[int | str]
    state: str
    outcomes: list[OutcomeJson]
