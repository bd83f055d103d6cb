"""Any read tool's result as columns and rows."""

import re
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Model

from copilot.blocks.formats import Format
from mcp_tools.metrics.arguments import OTHER
from mcp_tools.tables.columns import Column
from mcp_tools.tables.types import NUMBERS

AMOUNTS = (*NUMBERS, "duration")

# The encoder writes these as text, so a host's own tool gives no other sign of their type.
_WRITTEN = {
    "decimal": re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+"),
    "date": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}"),
    "datetime": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9:.+Z-]+"),
    "duration": re.compile(r"-?P[0-9]+DT[0-9]{2}H[0-9]{2}M[0-9.]+S"),
}
_PLAIN = {bool: "boolean", int: "integer", float: "float"}


@dataclass
class Data:
    columns: list[str]
    types: list[str]
    rows: list[list[Any]]
    truncated: bool = False
    total: int | None = None  # of all matches, where the tool counts them
    # The model's column behind a result's column, where that is known.
    origins: dict[str, Column] = field(default_factory=dict)
    # Columns that hold the keys of the very rows that were read, which the caller therefore sees.
    own_keys: list[str] = field(default_factory=list)
    formats: dict[str, Format] = field(default_factory=dict)
    # By column, the model of the records that it names with their labels.
    models: dict[str, type[Model]] = field(default_factory=dict)
    is_limited: bool = False  # the query's own limit may have left rows out
    notes: list[str] = field(default_factory=list)
    # What a `query` tells besides: each row's group, the figures over all rows, and its meaning.
    keys: list[Any] = field(default_factory=list)
    totals: dict[str, Any] = field(default_factory=dict)
    reading: str = ""
    metrics: dict[str, Any] = field(default_factory=dict)

    def format_of(self, column: str) -> Format:
        return self.formats.get(column) or Format()

    def has_keys(self, column: str) -> bool:
        """Whether `keys` has its values. The groups are the first columns, in the same order."""
        width = max((len(group) for group in self.keys if group != OTHER), default=0)
        return self.columns.index(column) < width

    def identities(self, column: str) -> list[Any]:
        """Its cells, or the keys behind them, so that two customers of one name stay two."""
        if not self.has_keys(column):
            return self.cells(column)
        index = self.columns.index(column)
        return [(OTHER,) if group == OTHER else group[index] for group in self.keys]

    def cells(self, column: str) -> list[Any]:
        index = self.columns.index(column)
        return [row[index] for row in self.rows]

    def type_of(self, column: str) -> str:
        return self.types[self.columns.index(column)]

    def named(self, name: str) -> str | None:
        """The column of this name, in any letter case."""
        if name in self.columns:
            return name
        return next((each for each in self.columns if each.lower() == name.strip().lower()), None)

    def is_key(self, column: str) -> bool:
        """Whether it names a record, so that adding it up or grouping its digits is wrong."""
        if self.format_of(column).role:
            return False
        if origin := self.origins.get(column):
            return origin.field.primary_key or origin.field.is_relation
        return column.lower().rpartition("_")[2] in ("id", "pk")


def tabulate(result: Any) -> Data:
    match result:
        case {"columns": list(columns), "types": list(types), "rows": list(rows)}:
            return Data(_distinct(columns), list(types), rows, bool(result.get("truncated")))
        case {"total": int(total), "rows": list(records)}:
            data = _from_records(records)
            data.total, data.truncated = total, total > len(records)
            return data
        case {"rows": list(records)} | {"results": list(records)} | list(records):
            data = _from_records(records)
            if isinstance(result, dict):
                data.truncated = bool(result.get("truncated") or result.get("next"))
            return data
    return _from_records([] if result is None else [result])


def _from_records(items: list[Any]) -> Data:
    records = [item if isinstance(item, dict) else {"value": item} for item in items]
    columns = list(dict.fromkeys(name for record in records for name in record))
    rows = [[record.get(name) for name in columns] for record in records]
    return Data(columns, [_common_type(cells) for cells in zip(*rows, strict=True)], rows)


def _common_type(cells: tuple[Any, ...]) -> str:
    types = {_type_of(cell) for cell in cells if cell is not None}
    if len(types) == 1:
        return types.pop()
    return "decimal" if types and types <= set(NUMBERS) else "text"


def _type_of(cell: Any) -> str:
    if isinstance(cell, str):
        return next((name for name, form in _WRITTEN.items() if form.fullmatch(cell)), "text")
    return _PLAIN.get(type(cell), "json")


def _distinct(columns: list[Any]) -> list[str]:
    """`SELECT a.name, b.name` gives two columns that a mapping must tell apart."""
    names: list[str] = []
    for column in map(str, columns):
        name, number = column, 1
        while name in names:
            number += 1
            name = f"{column}_{number}"
        names.append(name)
    return names
