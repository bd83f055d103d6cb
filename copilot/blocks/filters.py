"""The filters of a dashboard, in a chat or saved, and the values that a viewer gives them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, FiniteFloat, StringConstraints, model_validator

from copilot.blocks.spec import ColumnName, Shape, Source, Sourced, Title
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.periods import Calendar, edges

MAX_FILTERS = 8
# What stands for the open end of a range. Every database can hold both, in any time zone.
EARLIEST, LATEST = date(1000, 1, 1), date(9000, 1, 1)

Day = Annotated[date, Field(ge=EARLIEST, le=LATEST)]


class DateRange(Shape):
    start: Day | None = None
    end: Day | None = None  # the last day, included


Text = Annotated[str, StringConstraints(max_length=500)]
Value = Text | bool | int | FiniteFloat | DateRange | None
FilterValues = Annotated[dict[str, Value], Field(max_length=MAX_FILTERS)]
FieldName = Annotated[str, StringConstraints(pattern=r"^[^.]+(\.[^.]+){2,}$", max_length=300)]


class Filter(Sourced):
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=40)
    type: Literal["select", "search", "date_range"]
    label: Title = ""
    # What it narrows in a block whose source has no `:name` for it: `namespace.model.field`.
    field: FieldName | None = None
    # Without a field, the one that a block's column of this name comes from. By default its name.
    column: ColumnName | None = None
    # On a saved dashboard, by a widget's id: the field that its owner picked for that widget.
    widget_fields: dict[int, FieldName] | None = Field(None, alias="widgetFields", max_length=100)
    source: Source | None = None  # a select's choices, if not its field's: a value and a label
    default: Value = None

    @model_validator(mode="after")
    def _has_choices(self) -> "Filter":
        if self.type == "select" and not (self.source or self.field):
            raise ValueError("a select needs a field, or else sql or a source for its choices")
        return self


def _distinct(filters: list[Filter]) -> list[Filter]:
    if len({each.name for each in filters}) < len(filters):
        raise ValueError("two filters have the same name")
    parameters = [name for each in filters for name in Selection(each, None).parameters()]
    if shared := {name for name in parameters if parameters.count(name) > 1}:
        raise ValueError(f"two filters would set the parameter :{min(shared)}")
    return filters


Filters = Annotated[list[Filter], Field(max_length=MAX_FILTERS), AfterValidator(_distinct)]


@dataclass(frozen=True)
class Selection:
    """A filter and its value: a choice, some text, a first and last day, or None for all."""

    filter: Filter
    value: Any
    period: dict[str, str] | None = None  # a range as it was given: by its name, or by its days
    is_ambiguous: bool = False  # its column stands for different fields in different blocks

    def for_widget(self, id: int | None) -> "Selection":
        picked = (self.filter.widget_fields or {}).get(id) if id else None
        if not picked:
            return self
        return replace(self, filter=self.filter.model_copy(update={"field": picked}))

    def parameters(self) -> dict[str, tuple[Any, Any]]:
        """Map each of its SQL parameters to its value, and to one that lets every row through."""
        name = self.filter.name
        if self.filter.type == "select":
            return {name: (self.value, None)}
        if self.filter.type == "search":
            literal = self.value and re.sub(r"[%_\\]", r"\\\g<0>", self.value)
            return {name: (literal and f"%{literal}%", "%")}
        given = edges(*self.value) if self.value else {}
        return {
            f"{name}_{edge}": (given[edge].isoformat() if given else None, widest.isoformat())
            for edge, widest in edges(EARLIEST, LATEST).items()
        }

    def lookups(self, path: str) -> dict[str, Any]:
        """Its condition on a field, as a list's filters."""
        if self.filter.type == "date_range":
            days = zip(("gte", "lte"), self.value, (EARLIEST, LATEST), strict=True)
            return {f"{path}__{test}": day.isoformat() for test, day, open in days if day != open}
        return {f"{path}__icontains" if self.filter.type == "search" else path: self.value}


def select(caller: Caller, filters: Sequence[Filter], values: Mapping[str, Any]) -> list[Selection]:
    """A filter that is not named in `values` has its default; null or "" clears it."""
    if unknown := values.keys() - {each.name for each in filters}:
        message = _("There is no filter named “%(name)s”.")
        raise Refusal("bad_request", message % {"name": min(unknown)[:100]})
    return [_selection(caller, each, values.get(each.name, each.default)) for each in filters]


def _selection(caller: Caller, filter: Filter, given: Any) -> Selection:
    value = _clean(caller, filter, given)
    if value is None or filter.type != "date_range":
        return Selection(filter, value)
    period = given.as_json() if isinstance(given, DateRange) else {"name": given}
    return Selection(filter, value, period)


def _clean(caller: Caller, filter: Filter, value: Any) -> Any:
    if value is None or value == DateRange() or not str(value).strip():
        return None
    named = {"name": filter.label or filter.name}
    if filter.type != "date_range":
        if isinstance(value, DateRange):
            raise Refusal("bad_request", _("The filter “%(name)s” takes one value.") % named)
        return str(value).strip() if filter.type == "search" else value
    if isinstance(value, DateRange):
        first, last = value.start or EARLIEST, value.end or LATEST
        if first > last:
            raise Refusal("bad_request", _("The filter “%(name)s” ends before it starts.") % named)
        return first, last
    if period := Calendar(caller).period(str(value)):
        return period
    message = _("The filter “%(name)s” takes a start and an end, or a period such as this_month.")
    raise Refusal("bad_request", message % named)
