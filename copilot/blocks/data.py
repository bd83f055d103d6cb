"""Any read tool's result as columns and rows."""

import re
from dataclasses import dataclass, field
from typing import Any

from mcp_tools.policy.columns import Column

NUMBERS = ("integer", "decimal", "float")

# The encoder writes these as text, so a host's own tool gives no other sign of their type.
_WRITTEN = {
    "decimal": re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+"),
    "date": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}"),
    "datetime": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9:.+Z-]+"),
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
