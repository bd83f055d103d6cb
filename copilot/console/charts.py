"""Geometry for the console's charts. Templates draw it as SVG, so the pages need no script."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from django.utils.formats import date_format

MAX_COLUMNS = 92
MAX_LABELS = 5
GRID_LINES = 4


@dataclass(frozen=True)
class Bar:
    """Lengths are percentages of the plot."""

    x: float
    width: float
    height: float
    title: str
    label: str

    @property
    def y(self) -> float:
        return 100 - self.height

    @property
    def middle(self) -> float:
        return self.x + self.width / 2


@dataclass(frozen=True)
class ColumnChart:
    title: str
    columns: list[Bar]
    grid: list[tuple[float, str]]

    @property
    def is_empty(self) -> bool:
        return not any(column.height for column in self.columns)


def by_day(
    title: str,
    values: Mapping[date, int | Decimal],
    first: date,
    last: date,
    show: Callable[[Decimal], str],
) -> ColumnChart:
    """A column for each day, or for several days where the range is long."""
    span = (last - first).days + 1
    days_each = math.ceil(span / MAX_COLUMNS)
    sums = [Decimal(0)] * math.ceil(span / days_each)
    for day, value in values.items():
        sums[(day - first).days // days_each] += value

    step = _round_step(max(sums) / GRID_LINES)
    if all(isinstance(value, int) for value in values.values()):
        step = Decimal(math.ceil(step))
    slot, labelled = 100 / len(sums), math.ceil(len(sums) / MAX_LABELS)
    columns = []
    for index, value in enumerate(sums):
        start = first + timedelta(days=index * days_each)
        when = date_format(start)
        if days_each > 1:
            when += f" - {date_format(start + timedelta(min(days_each - 1, (last - start).days)))}"
        columns.append(
            Bar(
                x=slot * (index + 0.14),
                width=slot * 0.72,
                height=float(100 * value / (step * GRID_LINES)),
                title=f"{when}: {show(value)}",
                label=date_format(start, "j M") if index % labelled == labelled // 2 else "",
            )
        )
    grid = [(100 - 100 * line / GRID_LINES, show(step * line)) for line in range(GRID_LINES + 1)]
    return ColumnChart(title, columns, grid)


def _round_step(least: Decimal) -> Decimal:
    magnitude = Decimal(10) ** least.adjusted() if least else Decimal(1)
    steps = (magnitude * Decimal(factor) for factor in ("1", "1.5", "2", "3", "4", "5", "8", "10"))
    return next(step for step in steps if step >= least)
