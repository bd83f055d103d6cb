"""Checking that each figure in an answer's prose comes from somewhere."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, combinations, islice
from typing import Any

from django.utils.translation import gettext as _

from copilot.agent.events import Notice

# Pairs of many values would explain any figure at all.
MAX_PAIRED = 24
MAX_NAMED = 5

_SCALES = {"k": 1e3, "thousand": 1e3, "mil": 1e3, "b": 1e9, "bn": 1e9, "billion": 1e9}
_SCALES |= dict.fromkeys(["m", "mi", "million", "milhão", "milhões"], 1e6)
_SCALES |= dict.fromkeys(["bi", "bilhão", "bilhões"], 1e9)
_DIGITS = r"\d{1,3}(?:[\xa0\u202f]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*"
_FIGURE = re.compile(
    rf"(?<![\w.,])(?>({_DIGITS}))(?: ?({'|'.join(_SCALES)})\b| ?(%|percent\b|por cento\b))?(?!\w)",
    re.I,
)
_MONTH = r"(?:jan|fe[bv]|mar|a[pb]r|ma[yi]|ju[nl]|aug|ago|se[pt]|oct|out|nov|de[cz])"
_MONTH += r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember|eiro|ereiro|ço|o|ho|sto|embro|ubro)?\b"
# Code, a link's address, a list's numbering, a date, a time and a code such as INV-1001.
_NO_FIGURES = re.compile(
    r"```.*?```|`[^`\n]*`|\]\([^)\s]*\)|^[ \t|#>]*\d{1,3}[.)|] "
    r"|\b\d{4}-\d\d(?:-\d\d)?\b|\b\d\d?[/.]\d\d?[/.]\d{2,4}\b|\b\d\d?:\d\d(?::\d\d)?"
    rf"|\b{_MONTH}\.?,? (?:de |of )?\d{{1,4}}\b(?![.,]\d)(?:, \d{{4}}\b)?"
    rf"|\b\d\d? (?:de |of )?{_MONTH}(?:,? (?:de )?\d{{4}}\b)?"
    r"|\b(?:in|em|since|desde|during|q[1-4]) (?:19|20)\d\d\b(?![.,]\d)|\b[^\W\d]+-\d+",
    re.I | re.M | re.S,
)


def figure_warning(answer: str, results: Sequence[Any], questions: Sequence[str]) -> Notice | None:
    """`results` are the turn's tool results, as plain JSON."""
    figures = unsupported_figures(answer, results, questions)
    if not figures:
        return None
    message = _("Check these figures, which are in none of this answer's results: %(figures)s")
    return Notice("unsupported_figure", message % {"figures": "; ".join(figures[:MAX_NAMED])})


def unsupported_figures(answer: str, results: Sequence[Any], questions: Sequence[str]) -> list[str]:
    """Those in no result or question, and no rounding, sum, difference or share of results."""
    figures = list(_FIGURE.finditer(_NO_FIGURES.sub(" ", answer)))
    if not figures:
        return []
    found = _Found(results, questions)
    amounts, shares = sorted(found.amounts()), sorted(found.shares())

    def is_supported(figure: re.Match[str]) -> bool:
        known = shares if figure[3] else amounts
        return any(_has_near(known, value, margin) for value, margin in _readings(figure))

    return list(dict.fromkeys(figure[0] for figure in figures if not is_supported(figure)))


class _Found:
    def __init__(self, results: Sequence[Any], questions: Sequence[str]) -> None:
        self.values: set[float] = set()
        self.quoted: set[float] = set()  # inside text
        self.columns: list[list[float]] = []
        for question in questions:
            self._quote(question)
        for result in results:
            self._walk(result)

    def amounts(self) -> Iterator[float]:
        yield from (*self.values, *self.quoted)
        for column in self.columns:
            yield from (abs(sum(column)), abs(sum(column)) / len(column))
            for part in self._parts(column):
                yield from (abs(part), abs(sum(column) - part))
        for one, other in self._pairs():
            yield from (one + other, abs(one - other))
            if one and other:
                yield from (one / other, other / one)

    def shares(self) -> Iterator[float]:
        yield from (*self.values, *self.quoted, *(100 * v for v in self.values if v <= 1))
        for column in self.columns:
            if total := sum(column):
                for part in (*column, *self._parts(column)):
                    yield from (abs(100 * part / total), abs(100 - 100 * part / total))
        for pair in self._pairs():
            for part, whole in (pair, pair[::-1]):
                if whole:
                    ratio = 100 * part / whole
                    yield from (ratio, abs(ratio - 100), 100 * part / (part + whole))

    def _parts(self, column: list[float]) -> Iterable[float]:
        """The sums of its first few rows, and of its largest few."""
        orders = (column, sorted(column, reverse=True))
        return [part for order in orders for part in islice(accumulate(order), 10)]

    def _pairs(self) -> Iterator[tuple[float, float]]:
        if len(self.values) <= MAX_PAIRED:
            yield from combinations(self.values, 2)
            return
        for column in self.columns:
            if len(column) <= MAX_PAIRED:
                yield from combinations(map(abs, column), 2)

    def _walk(self, node: Any) -> None:
        if (number := _number(node)) is not None:
            self.values.add(abs(number))
        elif isinstance(node, str):
            self._quote(node)
        elif isinstance(node, dict):
            for name, value in node.items():
                if name not in ("columns", "types"):
                    self._walk(value)
        elif isinstance(node, list):
            self.values.add(len(node))
            self._tabulate(node)
            for item in node:
                if isinstance(item, list):  # a row, whose length says nothing
                    self._walk(dict(enumerate(item)))
                else:
                    self._walk(item)

    def _tabulate(self, rows: list[Any]) -> None:
        cells: dict[Any, list[Any]] = {}
        for row in rows:
            named = (
                row
                if isinstance(row, dict)
                else dict(enumerate(row if isinstance(row, list) else [row]))
            )
            for name, cell in named.items():
                cells.setdefault(name, []).append(cell)
        for column in cells.values():
            if numbers := [n for cell in column if (n := _number(cell)) is not None]:
                self.columns.append(numbers)
            else:  # "three of them are in Brazil"
                self.quoted.update(Counter(map(str, column)).values())

    def _quote(self, text: str) -> None:
        self.quoted.update(
            value for match in _FIGURE.finditer(text) for value, _m in _readings(match)
        )
        self.quoted.update(map(float, re.findall(r"\d{1,30}", text)))


def _number(value: Any) -> float | None:
    is_numeral = isinstance(value, str) and re.fullmatch(r"-?\d{1,60}(\.\d+)?", value)
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e60
    return float(value) if is_numeral or is_number else None


def _readings(figure: re.Match[str]) -> Iterator[tuple[float, float]]:
    """Its value with a decimal point and with a decimal comma, and how far rounding reaches."""
    digits = re.sub(r"\s", "", figure[1])[:60]
    scale = _SCALES.get((figure[2] or "").lower(), 1)
    for point, comma in (".,", ",."):
        whole, _point, fraction = digits.partition(point)
        is_grouped = re.fullmatch(rf"\d+|\d{{1,3}}(\{comma}\d{{3}})+", whole)
        if is_grouped and (fraction.isdigit() or not fraction):
            whole = whole.replace(comma, "")
            zeros = len(whole) - len(whole.rstrip("0"))
            # "12,000" may be 12,345 rounded, but "100" is no fair rounding of 140.
            step = 10.0 ** (-len(fraction) if fraction else max(min(zeros, len(whole) - 2), 0))
            yield float(f"{whole}.{fraction}") * scale, step * scale / 2


def _has_near(known: list[float], value: float, margin: float) -> bool:
    margin *= 1 + 1e-6
    index = bisect_left(known, value - margin)
    return index < len(known) and known[index] <= value + margin
