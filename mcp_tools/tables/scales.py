"""What a computed figure is a multiple of, so that a ratio is never shown as an amount.

None stands for a scale that is not known.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from mcp_tools.tables.columns import Column

_CONSTANT, _ROWS, _RATIO = object(), object(), object()


@dataclass(frozen=True)
class Scale:
    of: object  # a unit, a column that has none, or one of the three above
    factor: Decimal = Decimal(1)


COUNT = Scale(_ROWS)


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch("[A-Z]{3}", unit))


def of_constant(number: Decimal) -> Scale:
    return Scale(_CONSTANT, number)


def of_unit(unit: str) -> Scale:
    return Scale(_RATIO if unit == "%" else unit)


def of_column(column: Column) -> Scale:
    return of_unit(column.unit) if column.unit else Scale(column)


def whole_of(scale: Scale | None) -> int | None:
    """What stands for 100% in a ratio of like things: 1 or 100."""
    return int(scale.factor) if scale and scale.of is _RATIO and scale.factor in (1, 100) else None


def product(left: Scale | None, right: Scale | None) -> Scale | None:
    if not (left and right and _CONSTANT in (left.of, right.of)):
        return None
    return Scale(left.of if right.of is _CONSTANT else right.of, left.factor * right.factor)


def quotient(left: Scale | None, right: Scale | None) -> Scale | None:
    if not (left and right and right.factor and right.of in (_CONSTANT, left.of)):
        return None
    return Scale(left.of if right.of is _CONSTANT else _RATIO, left.factor / right.factor)


def shared(parts: Sequence[Scale | None]) -> Scale | None:
    """Of terms or alternatives. A constant among them is on the others' scale."""
    varying = {part for part in parts if not (part and part.of is _CONSTANT)}
    found = varying or {part for part in parts if part and part.factor}
    return found.pop() if len(found) == 1 else None


def added(left: Scale | None, right: Scale | None) -> Scale | None:
    found = shared([left, right])
    return None if found and found.of is _CONSTANT else found


def summed(scale: Scale | None) -> Scale | None:
    """A constant that is added up for each row counts the rows."""
    return Scale(_ROWS, scale.factor) if scale and scale.of is _CONSTANT else scale


def averaged(scale: Scale | None) -> Scale | None:
    return quotient(summed(scale), COUNT) if scale and scale.of is _CONSTANT else scale
