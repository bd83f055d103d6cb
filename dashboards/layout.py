"""Where a dashboard's widgets stand, on a grid of twelve columns."""

from collections.abc import Sequence
from itertools import count
from typing import Annotated, Any, Self

from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from copilot.blocks.boards import MAX_BLOCKS
from dashboards.models import Dashboard, Placement, Widget
from dashboards.widgets import own_widgets
from mcp_tools import Caller
from mcp_tools.api import Body
from mcp_tools.errors import Refusal

COLUMNS = 12
MAX_HEIGHT = 24
SIZES = {"kpis": (12, 2), "table": (12, 6), "heatmap": (12, 4)}
USUAL_SIZE = (6, 4)

Id = Annotated[int, Field(ge=0, lt=2**63)]


class Cell(Body):
    """A widget's place. By default its size suits its type, and it takes the first free place."""

    widget_id: Id
    x: int | None = Field(None, ge=0, lt=COLUMNS)
    y: int | None = Field(None, ge=0, le=1000)
    w: int | None = Field(None, ge=1, le=COLUMNS)
    h: int | None = Field(None, ge=1, le=MAX_HEIGHT)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if (self.x or 0) + (self.w or 1) > COLUMNS:
            raise ValueError(f"x + w must be at most {COLUMNS}")
        return self

    @classmethod
    def of(cls, widget_id: int) -> Self:
        return cls.model_validate({"widgetId": widget_id})


def cells_of(dashboard: Dashboard) -> list[Cell]:
    return [Cell.model_validate(each.as_json()) for each in dashboard.placements.all()]


def arrange(caller: Caller, dashboard: Dashboard, cells: Sequence[Cell]) -> None:
    """Replace the layout, within the caller's transaction."""
    ids = [cell.widget_id for cell in cells]
    if len(ids) > MAX_BLOCKS:
        message = _("A dashboard holds at most %(limit)d widgets.")
        raise Refusal("too_many", message % {"limit": MAX_BLOCKS})
    if len(set(ids)) < len(ids):
        raise Refusal("bad_request", _("A widget can be on a dashboard only once."))
    placements = [
        _placement(dashboard, widget, cell)
        for cell, widget in zip(cells, own_widgets(caller, ids), strict=True)
    ]
    placed: list[Placement] = []
    for placement in sorted(placements, key=_lacks_place):
        if _lacks_place(placement) or _overlaps(placement, placed):
            _move_to_free_place(placement, placed)
        placed.append(placement)
    dashboard.placements.all().delete()
    Placement.objects.bulk_create(placements)


def _placement(dashboard: Dashboard, widget: Widget, cell: Cell) -> Placement:
    w, h = SIZES.get(widget.spec.get("type"), USUAL_SIZE)
    size = {"w": cell.w or min(w, COLUMNS - (cell.x or 0)), "h": cell.h or h}
    place: dict[str, Any] = {"x": cell.x, "y": cell.y}
    return Placement(tenant=dashboard.tenant, dashboard=dashboard, widget=widget, **place, **size)


def _lacks_place(placement: Placement) -> bool:
    return None in (placement.x, placement.y)


def _overlaps(one: Placement, others: Sequence[Placement]) -> bool:
    return any(
        one.x < other.x + other.w
        and other.x < one.x + one.w
        and one.y < other.y + other.h
        and other.y < one.y + one.h
        for other in others
    )


def _move_to_free_place(new: Placement, others: Sequence[Placement]) -> None:
    for y in count():
        for x in range(COLUMNS - new.w + 1):
            new.x, new.y = x, y
            if not _overlaps(new, others):
                return
