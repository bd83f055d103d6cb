"""The types of SQL expressions, as far as they can be told before the query runs.

They decide where a query needs help, and what SQLite's results are. PostgreSQL types its own.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from mcp_tools.tables.columns import Column

NUMBERS = ("integer", "decimal", "float")
MOMENTS = ("date", "datetime")

_FINER_KINDS = {"UUIDField": "uuid", "TimeField": "time"}


@dataclass(frozen=True)
class Type:
    kind: str  # a result's type, or one of uuid, time, array, row, null and unknown
    places: int = 0  # of a decimal, or of a literal such as 1.25, which is a float on SQLite
    is_exact: bool = True  # false if it may have more places than that, as a quotient may
    is_whole: bool = False  # it holds a whole number, as extract's decimal and strftime's '03' do

    @property
    def public(self) -> str:
        if self.kind in NUMBERS:
            return "integer" if self.is_whole else self.kind
        if self.kind in ("uuid", "time", "row", "null", "unknown"):
            return "text"
        return "json" if self.kind == "array" else self.kind


TEXT, BOOLEAN, JSON, UUID = Type("text"), Type("boolean"), Type("json"), Type("uuid")
DATE, DATETIME, TIME, DURATION = Type("date"), Type("datetime"), Type("time"), Type("duration")
ARRAY, ROW, NULL, UNKNOWN = Type("array"), Type("row"), Type("null"), Type("unknown")
INTEGER, FLOAT = Type("integer", is_whole=True), Type("float", is_exact=False)
DECIMAL, WHOLE_DECIMAL = Type("decimal", is_exact=False), Type("decimal", is_whole=True)
DIGITS = Type("text", is_whole=True)


def type_of_column(column: Column) -> Type:
    if column.is_masked:
        return TEXT
    if column.is_converted:
        return UNKNOWN
    if column.is_array:
        return ARRAY
    field = column.value_field
    kind = _FINER_KINDS.get(field.get_internal_type(), column.type)
    if kind != "decimal":
        return {"integer": INTEGER, "float": FLOAT}.get(kind, Type(kind))
    places = getattr(field, "decimal_places", None)
    return Type(kind, places or 0, column.is_plain and places is not None)


def common_type(types: Iterable[Type]) -> Type:
    """The type of something that may be any of these, such as a CASE or a UNION's column."""
    known = {each for each in types if each != NULL}
    kinds = {each.kind for each in known}
    if len(known) <= 1:
        return known.pop() if known else NULL
    if kinds <= set(NUMBERS):
        is_measured = any(each.kind == "float" and not each.is_exact for each in known)
        return Type(
            "decimal" if "decimal" in kinds and not is_measured else "float",
            max(each.places for each in known),
            all(each.is_exact for each in known),
            all(each.is_whole for each in known),
        )
    if kinds == set(MOMENTS):
        return DATETIME
    return Type(kinds.pop()) if len(kinds) == 1 else UNKNOWN
