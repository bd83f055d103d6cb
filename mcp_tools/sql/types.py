"""The types of SQL expressions, worked out here so that both databases report the same."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mcp_tools.policy.columns import Column

NUMBERS = ("integer", "decimal", "float")
MOMENTS = ("date", "datetime")

_FINER_KINDS = {"UUIDField": "uuid", "TimeField": "time", "DurationField": "interval"}


@dataclass(frozen=True)
class Type:
    kind: str  # a result's type, or one of uuid, time, interval and unknown
    places: int = 0  # of a decimal
    is_exact: bool = True  # false if it may have more places than that, as a quotient may
    is_digits: bool = False  # a text such as strftime's '03', which counts as a whole number
    field: Any = None  # a host's field with a converter of its own

    @property
    def public(self) -> str:
        return "text" if self.kind in ("uuid", "time", "interval", "unknown") else self.kind


TEXT, INTEGER, FLOAT, BOOLEAN = Type("text"), Type("integer"), Type("float"), Type("boolean")
DATE, DATETIME, TIME, INTERVAL = Type("date"), Type("datetime"), Type("time"), Type("interval")
JSON, UUID, UNKNOWN = Type("json"), Type("uuid"), Type("unknown")
DIGITS = Type("text", is_digits=True)


def type_of_column(column: Column) -> Type:
    if column.is_masked:
        return TEXT
    field = column.value_field
    kind = _FINER_KINDS.get(field.get_internal_type(), column.type)
    places = getattr(field, "decimal_places", None)
    converts = kind != "json" and hasattr(field, "from_db_value")
    is_exact = kind != "decimal" or (column.is_plain and places is not None)
    return Type(kind, places or 0, is_exact, field=field if converts else None)


def common_type(types: Iterable[Type]) -> Type:
    """The type of something that may be any of these, such as a CASE or a UNION's column."""
    known = {each for each in types if each.kind != "unknown"}
    kinds = {each.kind for each in known}
    if len(known) == 1:
        return known.pop()
    if kinds and kinds <= set(NUMBERS):
        if "float" in kinds or "decimal" not in kinds:
            return FLOAT if "float" in kinds else INTEGER
        places = max(each.places for each in known)
        return Type("decimal", places, all(each.is_exact for each in known))
    if kinds == set(MOMENTS):
        return DATETIME
    return Type(kinds.pop()) if len(kinds) == 1 else UNKNOWN
