"""A measure once it is understood: how its value follows from a group's aggregates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Context
from operator import itemgetter
from typing import Any

from django.db.models import functions
from django.utils.translation import gettext as _

from mcp_tools.metrics import errors
from mcp_tools.metrics.joins import Node
from mcp_tools.metrics.kinds import SYMBOLS, Kind, as_decimal, kind_of_constant, with_places
from mcp_tools.metrics.terms import unsupported
from mcp_tools.tables import scales
from mcp_tools.tables.columns import Column

Values = Sequence[Any]  # one group's aggregates, by their numbers
_EXACT = Context(prec=100)
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": _EXACT.add,
    "-": _EXACT.subtract,
    "*": _EXACT.multiply,
    "/": lambda a, b: _EXACT.divide(a, b) if b else None,
}
_SCALES = {"*": scales.product, "/": scales.quotient}


@dataclass(frozen=True)
class Amount:
    """A column of money in a measure, with the aggregates that tell its currencies."""

    node: Node
    column: Column
    lowest: int
    highest: int


@dataclass(frozen=True)
class Figure:
    compute: Callable[[Values], Any]
    kind: Kind
    label: str  # short, for a heading
    phrase: str  # whole, for the reading
    aggregates: tuple[int, ...] = ()
    is_linear: bool = False  # it adds up wherever its aggregates do
    amounts: tuple[Amount, ...] = ()
    single: int | None = None  # the aggregate that it simply is
    scale: scales.Scale | None = None

    @classmethod
    def of_aggregate(cls, number: int, kind: Kind, is_linear: bool = False) -> Figure:
        return cls(itemgetter(number), kind, "", "", (number,), is_linear, single=number)

    @classmethod
    def of_constant(cls, value: Any) -> Figure:
        kind = kind_of_constant(value)
        if kind is None:
            raise unsupported(repr(value))
        number = as_decimal(value)
        figure = cls(lambda values: number, kind, str(value), str(value), is_linear=not number)
        return replace(figure, scale=scales.of_constant(number))

    def currencies(self, values: Values) -> set[str]:
        found = {values[n] for amount in self.amounts for n in (amount.lowest, amount.highest)}
        return found - {None}

    def combined(self, operator: str, other: Figure) -> Figure:
        symbol, operation = SYMBOLS[operator], _OPERATIONS[operator]
        label = f"({self.label} {symbol} {other.label})"

        def apply(a: Any, b: Any) -> Any:
            is_known = a is not None and b is not None and a.is_finite() and b.is_finite()
            return operation(a, b) if is_known else None

        is_scaled = self.is_linear and not other.aggregates
        is_linear = {
            "*": is_scaled or (other.is_linear and not self.aggregates),
            "/": is_scaled,
        }.get(operator, self.is_linear and other.is_linear)
        return replace(
            _applied(apply, [self, other]),
            kind=self.kind.combined(operator, other.kind, label),
            label=label,
            phrase=f"({self.phrase} {symbol} {other.phrase})",
            is_linear=is_linear,
            scale=_SCALES.get(operator, scales.added)(self.scale, other.scale),
        )


def _present(values: Sequence[Any]) -> list[Any]:
    return [value for value in values if value is not None]


# What a metric may do with its aggregates, besides arithmetic.
FUNCTIONS: dict[Any, Any] = {
    functions.Abs: lambda value: value and abs(value),
    functions.Coalesce: lambda *values: next(iter(_present(values)), None),
    functions.Greatest: lambda *values: max(_present(values), default=None),
    functions.Least: lambda *values: min(_present(values), default=None),
    functions.NullIf: lambda value, other: None if value == other else value,
    functions.Round: lambda value, places: value and with_places(value, int(places)),
}


def through(function: type, figures: list[Figure]) -> Figure:
    first, *others = figures
    if not all(figure.kind.is_quantity for figure in figures):
        message = _("%(function)s takes numbers or durations here.")
        raise errors.invalid(message, function=function.__name__)
    kind, scale = first.kind, first.scale
    if function not in (functions.Round, functions.NullIf):
        scale = scales.shared([figure.scale for figure in figures])
        for other in others:
            kind = kind.combined("+", other.kind, function.__name__)
    # A sum is never null, so that giving it a default changes nothing.
    is_linear = function is functions.Coalesce and first.is_linear
    applied = _applied(FUNCTIONS[function], figures)
    return replace(applied, kind=kind, is_linear=is_linear, scale=scale)


def _applied(function: Callable[..., Any], figures: list[Figure]) -> Figure:
    return Figure(
        lambda values: function(*[figure.compute(values) for figure in figures]),
        figures[0].kind,
        figures[0].label,
        figures[0].phrase,
        tuple(number for figure in figures for number in figure.aggregates),
        amounts=tuple(amount for figure in figures for amount in figure.amounts),
    )
