"""The figures that follow from an answer's results by one step of arithmetic."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, combinations, islice, pairwise, product
from statistics import median
from typing import Any

# Pairs of many values would explain any figure at all.
MAX_PAIRED = 24
MAX_ADDED = 10

# These describe a result, or hold words that the model wrote, which support nothing.
_NO_DATA = ("columns", "types", "formats", "hints", "keys", "alternatives", "map", "style")
_NO_BLOCK_DATA = (*_NO_DATA, "id", "block", "title", "text")

Row = dict[Any, Any]


@dataclass
class Column:
    values: list[float]
    focus: list[float]  # those of the rows that the answer is likely to speak of
    subtotals: list[float]  # for each value of another column that repeats

    @property
    def total(self) -> float:
        return sum(self.values)

    @property
    def parts(self) -> list[float]:
        """Its subtotals, and the sums of its first, last and largest few."""
        orders = (self.values, self.values[::-1], sorted(self.values, reverse=True))
        runs = [part for order in orders for part in islice(accumulate(order), MAX_ADDED)]
        return [*self.subtotals, *runs]


class Sources:
    """`is_cited` tells whether the answer states a value or names a label."""

    def __init__(self, is_cited: Callable[[float | str], bool], today: date) -> None:
        self.is_cited, self.today = is_cited, today
        self.values: set[float] = set()
        self.counts: set[float] = set()
        self.texts: set[str] = set()
        self.asked: set[float] = set()  # the question's own numbers
        self.headlines: set[float] = set()  # totals, and values that stand alone
        self.columns: list[Column] = []
        self.rows: list[list[float]] = []

    def add(self, node: Any, *, derives: bool = True) -> None:
        """Take in a result. Without `derives`, its values may only be repeated."""
        if (number := _number(node)) is not None:
            self.values.add(number)
        elif isinstance(node, str):
            self.texts.add(node)
        elif isinstance(node, dict):
            skipped = _NO_BLOCK_DATA if "type" in node or "block" in node else _NO_DATA
            fields = {name: value for name, value in node.items() if name not in skipped}
            if derives:
                self.headlines.update(_numbers(fields)[:MAX_PAIRED])
                self.counts.update(self._days([fields]))
            for name, value in fields.items():
                self.add(value, derives=derives and name not in ("source", "ran"))
        elif isinstance(node, list):
            rows = [_as_row(item) for item in node]
            self.counts.add(len(rows))
            if derives and rows:
                self._tabulate(rows)
            for row in rows:
                for cell in row.values():
                    self.add(cell, derives=derives and isinstance(cell, list))

    def amounts(self) -> Iterator[float]:
        yield from (*self.values, *self.counts)
        for column in self.columns:
            yield from (column.total, column.total / len(column.values), median(column.values))
            for part in column.parts:
                yield from (part, column.total - part)
            for limit in (0, *self.asked):  # "four of them owe more than 500"
                above = sum(value > limit for value in column.values)
                yield from (above, len(column.values) - above)
        for one, other in self._pairs():
            yield from (one + other, one - other)
            if one and other:
                yield from (one / other, other / one)
        for row in self.rows:
            yield from (one * other for one, other in combinations(row, 2))
        for value, percent in product(self._prominent(), self.asked):
            if percent <= 100:  # "what if it rose by 10%?"
                change = value * percent / 100
                yield from (change, value + change, value - change)

    def percentages(self) -> Iterator[float]:
        yield from self.values
        yield from (100 * value for value in self.values if abs(value) <= 1 or value % 1)
        for column in self.columns:
            for part in (*column.focus, *column.parts) if column.total else ():
                yield from (100 * part / column.total, 100 - 100 * part / column.total)
        for pair in self._pairs():
            for part, whole in (pair, pair[::-1]):
                if whole:
                    yield from (100 * part / whole, 100 * part / whole - 100)
            if max(map(abs, pair)) <= 1:  # two rates, which differ by points
                yield 100 * (pair[0] - pair[1])
        for row in (*self.rows, list(self.headlines)[:MAX_ADDED]):
            for one, other in combinations(row, 2):  # "won, of won and lost"
                if one + other:
                    yield from (100 * one / (one + other), 100 * other / (one + other))

    def _prominent(self) -> list[float]:
        cited = [value for value in self.values if self.is_cited(value)]
        return [*cited[:MAX_PAIRED], *sorted(self.headlines, reverse=True)[:MAX_PAIRED]]

    def _pairs(self) -> Iterator[tuple[float, float]]:
        """The values that it makes sense to compare."""
        yield from combinations({*self._prominent(), *self.asked}, 2)
        for row in self.rows:
            yield from combinations(row, 2)
        for column in self.columns:
            yield from combinations(column.focus, 2)
            yield from combinations(column.subtotals[:MAX_ADDED], 2)
            # A result that a limit has cut is a part of a total that stands beside it.
            wholes = [whole for whole in self.headlines if whole > column.total]
            yield from product((*column.focus, *column.parts), sorted(wholes)[:MAX_ADDED])

    def _tabulate(self, rows: list[Row]) -> None:
        focus = self._focus(rows)
        self.rows += [_numbers(row)[:MAX_ADDED] for row in focus]
        self.counts.update(self._days(focus))
        names = list(dict.fromkeys(name for row in rows for name in row))
        numeric = [name for name in names if any(_cells(rows, name))]
        groupings = []
        for name in (name for name in names if name not in numeric):
            groups = Counter(str(row.get(name)) for row in rows)
            self.counts.update([len(groups), *groups.values()])  # "three of them are in Brazil"
            if len(groups) < len(rows) and len(groups) <= MAX_PAIRED:
                groupings.append(name)
        for name in numeric:
            subtotals: dict[Any, float] = defaultdict(float)
            for by, row in product(groupings, rows):
                subtotals[by, str(row.get(by))] += _number(row.get(name)) or 0
            column = Column(_cells(rows, name), _cells(focus, name), list(subtotals.values()))
            self.columns.append(column)
            self.headlines.add(column.total)

    def _focus(self, rows: list[Row]) -> list[Row]:
        """All rows of a few. Of many: the cited ones, those just before them, and the ends."""
        if len(rows) <= MAX_PAIRED:
            return rows
        places = [0, len(rows) - 1, len(rows) - 2]
        for (before, _row), (place, row) in pairwise(enumerate(rows)):
            cells = (cell if (n := _number(cell)) is None else n for cell in row.values())
            if any(isinstance(cell, str | float) and self.is_cited(cell) for cell in cells):
                places += [place, before]
        return [rows[place] for place in list(dict.fromkeys(places))[:MAX_PAIRED]]

    def _days(self, rows: Sequence[Row]) -> Iterator[int]:
        """How far each date is from today, as in "45 days overdue"."""
        for cell in (cell for row in rows for cell in row.values() if isinstance(cell, str)):
            if re.match(r"\d{4}-\d\d-\d\d", cell):
                with suppress(ValueError):
                    yield (self.today - date.fromisoformat(cell[:10])).days


def _as_row(item: Any) -> Row:
    if isinstance(item, dict):
        return item
    return dict(enumerate(item if isinstance(item, list) else [item]))


def _cells(rows: Sequence[Row], name: Any) -> list[float]:
    return [number for row in rows if (number := _number(row.get(name))) is not None]


def _numbers(row: Row) -> list[float]:
    return [number for cell in row.values() if (number := _number(cell)) is not None]


def _number(value: Any) -> float | None:
    is_numeral = isinstance(value, str) and re.fullmatch(r"-?\d{1,60}(\.\d+)?", value)
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e60
    return float(value) if is_numeral or is_number else None
