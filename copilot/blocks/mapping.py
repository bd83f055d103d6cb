"""Checking which column plays which part in a block, and inferring what was left out."""

import re
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from copilot.blocks.data import AMOUNTS, Data
from copilot.blocks.spec import MAX_VALUES, DataType, Map
from mcp_tools.errors import ToolError, suggest
from mcp_tools.tables.types import NUMBERS

_PERIOD_NAME = re.compile(r"(.*_)?(year|quarter|month|week|weekday|day|hour)", re.IGNORECASE)
_PERIOD_TEXT = re.compile(r"[0-9]{4}(-[0-9]{2}|-[0-9]{2}-[0-9]{2}.*|-?[QW][0-9]{1,2})?")
_LATEST_YEAR = 2200


@dataclass(frozen=True)
class Encodings:
    needed: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    values: int = MAX_VALUES  # how many columns `value` can hold
    draws_values: bool = True  # if so, they must be numbers

    @property
    def all(self) -> tuple[str, ...]:
        return self.needed + self.optional


_CHART = Encodings(("label", "value"), ("series",))
PARTS: dict[DataType, Encodings] = {
    "kpis": Encodings(("value",), ("label",), draws_values=False),
    "table": Encodings((), ("value",), draws_values=False),
    "list": Encodings(("label",), ("value", "detail"), values=1, draws_values=False),
    "detail": Encodings((), ("label", "value"), draws_values=False),
    "gauge": Encodings(("value",), ("max",), values=1),
    "funnel": Encodings(("label", "value"), values=1),
    "timeline": Encodings(("time", "label"), ("detail",)),
    "progress": Encodings(("label", "value"), ("max",), values=1),
    "heatmap": Encodings(("label", "series", "value"), values=1),
    "scatter": Encodings(("value",), ("label", "series"), values=2),
    "bar": _CHART,
    "line": _CHART,
    "area": _CHART,
    "donut": Encodings(("label", "value"), values=1),
}


def is_period(data: Data, column: str) -> bool:
    """Whether it tells when: a date, or a month or year as SQL gives them."""
    kind, cells = data.type_of(column), [c for c in data.cells(column) if c is not None]
    if data.format_of(column).role:
        return kind in ("date", "datetime")
    if kind == "text":
        return bool(cells) and all(_PERIOD_TEXT.fullmatch(str(cell)) for cell in cells)
    if kind in NUMBERS and _PERIOD_NAME.fullmatch(column):
        # "revenue_this_month" and "orders_per_day" are amounts.
        is_amount = {"this", "last", "next", "per"} & set(column.lower().split("_"))
        return not is_amount and all(
            str(cell).removesuffix(".0").isdecimal() and float(cell) < _LATEST_YEAR
            for cell in cells
        )
    return kind in ("date", "datetime")


def measures(data: Data) -> list[str]:
    """The columns that hold amounts."""
    return [
        name
        for name, kind in zip(data.columns, data.types, strict=True)
        if kind in AMOUNTS
        and data.format_of(name).role != "group"
        and not (data.is_key(name) or is_period(data, name))
    ]


def repeats(data: Data, *columns: str) -> bool:
    cells = [map(str, data.identities(column)) for column in columns]
    return len(set(zip(*cells, strict=True))) < len(data.rows)


def complete(kind: DataType, given: Map, data: Data) -> dict[str, Any]:
    """The whole mapping, or a `ToolError` that lists the real columns."""
    if not data.columns:
        return given.as_json()
    mapping = _checked(kind, given, data)
    # Nothing is inferred from no rows: a guess would be saved with the block.
    if data.rows:
        _Inference(kind, mapping, data).run()
        for part in PARTS[kind].needed:
            if not mapping.get(part):
                message = _("A “%(type)s” block needs a column for “%(part)s”.")
                raise _wrong(message % {"type": kind, "part": part}, data)
        if kind == "scatter" and len(mapping["value"]) < 2:
            raise _wrong(_("A scatter chart needs two columns of numbers in “value”."), data)
        if "series" in mapping and "series" in PARTS[kind].all:
            _check_split(kind, mapping, data)
        _check_groups(kind, mapping, data)
    if len(mapping.get("value", ())) == 1 and not isinstance(given.value, list):
        mapping["value"] = mapping["value"][0]
    return {part: columns for part, columns in mapping.items() if columns}


def _check_groups(kind: DataType, mapping: dict[str, Any], data: Data) -> None:
    """A figure that is drawn without one of its groups would pass for that of them all."""
    if not PARTS[kind].draws_values or kind == "scatter":
        return
    shown = [mapping.get(part) for part in PARTS[kind].all]
    for column in data.columns:
        is_group = data.format_of(column).role == "group"
        if is_group and column not in shown and len(set(map(str, data.identities(column)))) > 1:
            message = _("A “%(type)s” block cannot show the groups of “%(name)s”. Use a table.")
            raise _wrong(message % {"type": kind, "name": column}, data)


def _check_split(kind: DataType, mapping: dict[str, Any], data: Data) -> None:
    """A series joins the rows that have the same cell, so equal cells must mean the same thing."""
    joined = [mapping["series"]] if kind == "scatter" else [mapping["label"], mapping["series"]]
    for column in joined:
        if data.format_of(column).is_masked:
            message = _("“%(name)s” is masked, so rows that look alike may differ. Use the key.")
            raise _wrong(message % {"name": column}, data)
    if kind != "scatter" and repeats(data, *joined):
        message = _("Several rows have the same “%(label)s” and “%(series)s”. Group by both.")
        raise _wrong(message % mapping, data)


def _checked(kind: DataType, given: Map, data: Data) -> dict[str, Any]:
    parts = PARTS[kind]
    mapping: dict[str, Any] = {}
    for part, named in given.as_json().items():
        names = [name for name in (named if isinstance(named, list) else [named]) if name]
        columns = [_real(name, data) for name in names]
        if not columns:
            continue
        if part == "max" or (part == "value" and parts.draws_values):
            _require_numbers(columns, data)
        mapping[part] = columns if part == "value" else columns[0]
    if len(mapping.get("value", ())) > parts.values:
        message = _("A “%(type)s” block takes at most %(limit)d in “value”.")
        raise _wrong(message % {"type": kind, "limit": parts.values}, data)
    return mapping


def _real(name: str, data: Data) -> str:
    if column := data.named(name):
        return column
    message = _("The result has no column “%(name)s”.") % {"name": name[:100]}
    raise _wrong(message + suggest(name, data.columns), data)


def _require_numbers(columns: list[str], data: Data) -> None:
    for column in columns:
        if data.type_of(column) not in AMOUNTS and not _is_blank(data, column):
            raise _wrong(_("The column “%(name)s” holds no numbers.") % {"name": column}, data)


def _is_blank(data: Data, column: str) -> bool:
    """A sum of nothing is null, and SQLite gives null no type."""
    return all(cell is None for cell in data.cells(column))


def _wrong(message: str, data: Data) -> ToolError:
    listed = ", ".join(f"{n} ({kind})" for n, kind in zip(data.columns, data.types, strict=True))
    listing = _("The columns are: %(columns)s.") % {"columns": listed}
    return ToolError(f"{message} {listing}", "invalid_mapping")


class _Inference:
    """Gives each empty part the first suitable column that has no part yet."""

    def __init__(self, kind: DataType, mapping: dict[str, Any], data: Data) -> None:
        self.kind, self.mapping, self.data = kind, mapping, data
        self.parts = PARTS[kind]
        self.amounts = measures(data)
        others = [name for name in data.columns if name not in self.amounts]
        self.periods = [name for name in others if is_period(data, name)]
        self.words = [name for name in others if not data.is_key(name)]
        self.keys = [name for name in others if data.is_key(name)]
        self.groups = [name for name in others if data.format_of(name).role == "group"]

    def run(self) -> None:
        self._fill("time", self.periods)
        self._infer_label()
        label = self.mapping.get("label")
        if self.kind == "heatmap":
            self._fill("series", self.words + self.keys)
        elif self.kind != "scatter" and len(self.groups) == 2:
            self._fill("series", self.groups)
        elif self.kind != "scatter" and label and repeats(self.data, label):
            self._fill("series", [n for n in self.words if self._splits(label, n)])
        self._infer_values()
        self._fill("max", self.amounts)
        self._fill("detail", self.words)

    def _splits(self, label: str, series: str) -> bool:
        is_masked = any(self.data.format_of(name).is_masked for name in (label, series))
        return not (is_masked or repeats(self.data, label, series))

    def _infer_label(self) -> None:
        if self.kind == "kpis" and len(self.data.rows) == 1 and not self.groups:
            return
        texts = [name for name in self.words if self.data.type_of(name) == "text"]
        is_over_time = self.kind in ("line", "area") or (
            self.kind == "bar"
            and bool(self.words)
            and (len(self.groups) > 1 or repeats(self.data, self.words[0]))
        )
        if is_over_time:
            self._fill("label", self.periods)
        self._fill("label", texts if self.kind in ("list", "detail", "scatter") else self.words)
        self._fill("label", self.groups)
        if "label" in self.parts.needed:
            # In a result of numbers alone, such as ratings and their counts, the first names rows.
            spare = self.amounts[:-1] if self.parts.draws_values else self.amounts
            self._fill("label", self.words + self.keys + spare)

    def _infer_values(self) -> None:
        if "value" not in self.parts.all:
            return
        label = self.mapping.get("label")
        if self.kind == "scatter" and len(self.mapping.get("value", ())) == 1:
            across = [label] if label in self.amounts else self._free(self.amounts)[:1]
            self.mapping["value"] = across + self.mapping["value"]
        columns = self._free(self.amounts)
        if not columns and "value" in self.parts.needed:
            columns = self._free([n for n in self.data.columns if _is_blank(self.data, n)])
        if self.kind == "kpis" and not label:
            columns = [name for name in self.data.columns if name not in self.keys] or self.keys
        if self.kind == "kpis":
            # An earlier figure is shown under the later one.
            columns = [name for name in columns if not self.data.format_of(name).previous_of]
        has_series = "series" in self.mapping and self.kind != "scatter"
        self.mapping.setdefault("value", columns[: 1 if has_series else self.parts.values])

    def _fill(self, part: str, candidates: list[str]) -> None:
        if part in self.parts.all and (free := self._free(candidates)):
            self.mapping.setdefault(part, free[0])

    def _free(self, candidates: list[str]) -> list[str]:
        taken = [*self.mapping.values(), *self.mapping.get("value", ())]
        return [name for name in candidates if name not in taken]
