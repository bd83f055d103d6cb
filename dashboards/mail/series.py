"""Rows as categories and series, for the charts and the heatmap."""

from dataclasses import dataclass
from datetime import datetime

from copilot.blocks.run import Block
from dashboards.mail.formats import Column, Row, moment_of, value_names


@dataclass
class Series:
    name: str
    column: Column
    rows: list[Row | None]  # one for each category

    @property
    def numbers(self) -> list[float]:
        """A missing one is NaN, which is drawn as nothing."""
        found = (self.column.number(row) if row else None for row in self.rows)
        return [float("nan" if number is None else number) for number in found]

    @property
    def present(self) -> list[Row]:
        return [row for row in self.rows if row and row[self.column.at] is not None]

    @property
    def peak(self) -> float:
        return max((abs(float(self.column.number(row) or 0)) for row in self.present), default=0)

    @property
    def scales(self) -> frozenset[str]:
        return frozenset(map(self.column.scale, self.present))


@dataclass
class Pivot:
    labels: list[str]
    series: list[Series]
    is_timed: bool
    moments: list[datetime]  # one for each category, or none


def pivot(block: Block) -> Pivot:
    label, rows = Column(block, block["map"]["label"]), block["rows"]
    values = [Column(block, name) for name in value_names(block)]
    split = Column(block, block["map"]["series"]) if block["map"].get("series") else None
    if label.is_period and (block["type"] != "bar" or split):
        rows = sorted(rows, key=lambda row: _order(label, row))
    # Without a series, two rows of one name stay two categories: they may be two customers.
    names = [label.identity(row) if split else str(at) for at, row in enumerate(rows)]
    samples = dict(zip(names, rows, strict=True))
    lines: dict[str, dict[str, Row]] = {}
    for name, row in zip(names, rows, strict=True):
        lines.setdefault(split.identity(row) if split else "", {})[name] = row
    series = []
    for line in lines.values():
        title = [split.text(next(iter(line.values())))] if split else []
        for column in values:
            heading = [column.heading] if len(values) > 1 or not split else []
            series.append(Series(" · ".join(title + heading), column, list(map(line.get, samples))))
    moments = [moment for row in samples.values() if (moment := moment_of(row[label.at]))]
    is_dated = label.is_period and len(moments) == len(samples)
    labels = [label.text(row) for row in samples.values()]
    # Periods that are ranked by their figure are names, since one does not tell the next.
    order = [_order(label, row) for row in samples.values()] if label.is_period else []
    is_timed = label.is_period and sorted(order) in (order, order[::-1])
    return Pivot(labels, series, is_timed, moments if is_dated else [])


def _order(column: Column, row: Row) -> tuple[bool, object]:
    cell = row[column.at]
    return cell is None, 0 if cell is None else column.number(row) if column.is_number else cell
