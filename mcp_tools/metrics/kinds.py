"""What kind of value a term or a measure has: its type, its decimal places and its unit."""

from __future__ import annotations

import uuid
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from mcp_tools.metrics import errors
from mcp_tools.tables.columns import Column
from mcp_tools.tables.scales import is_currency
from mcp_tools.tables.types import NUMBERS, type_of

SYMBOLS = {"+": "+", "-": "−", "*": "×", "/": "÷"}  # noqa: RUF001
PERCENT = "%"
ROW_CURRENCY = "¤"  # the unit of an amount whose currency is in another column
# What a quotient, or a float in SQLite, can be trusted with.
SIGNIFICANT_DIGITS = 14
WIDE = Context(prec=1000, rounding=ROUND_HALF_UP)
MICROSECOND = timedelta(microseconds=1)
_STORED_AS_TEXT: dict[str, Any] = {"UUIDField": uuid.UUID, "TimeField": time.fromisoformat}


@dataclass(frozen=True)
class Kind:
    type: str
    places: int = 0
    is_exact: bool = True  # false if a value may have more places, as a quotient may
    unit: str = ""

    @property
    def is_quantity(self) -> bool:
        return self.type in (*NUMBERS, "duration")

    @property
    def is_money(self) -> bool:
        return self.unit == ROW_CURRENCY or is_currency(self.unit)

    def combined(self, operator: str, other: Kind, label: str) -> Kind:
        durations = (self.type == "duration", other.type == "duration")
        possible = {"*": not all(durations), "/": durations != (False, True)}
        if not (self.is_quantity and other.is_quantity) or not possible.get(
            operator, durations[0] == durations[1]
        ):
            message = _(
                "%(label)s cannot be computed. Arithmetic takes numbers and durations, "
                "or the difference of two dates or of two times."
            )
            raise errors.invalid(message, label=label)
        if any(durations) and not (operator == "/" and all(durations)):
            return Kind("duration")
        types = (self.type, other.type)
        is_decimal = "decimal" in types or operator == "/"
        return Kind(
            "float" if "float" in types else "decimal" if is_decimal else "integer",
            self.places + other.places if operator == "*" else max(self.places, other.places),
            self.is_exact and other.is_exact and operator != "/",
            self._unit(operator, other, label),
        )

    def averaged(self) -> Kind:
        is_whole = self.type == "integer"
        return replace(self, type="decimal" if is_whole else self.type, is_exact=False)

    def shown(self, value: Any) -> Any:
        """A computed value as it appears in a result. Until then a quantity is a `Decimal`."""
        if value is None or not self.is_quantity:
            return value
        if not value.is_finite():
            return None
        if self.type == "float":
            return float(value)
        if self.type != "decimal":
            return round(value) * MICROSECOND if self.type == "duration" else round(value)
        places = self.places
        if not self.is_exact:
            most = max(SIGNIFICANT_DIGITS - 1 - value.adjusted(), places)
            value = with_places(value, most).normalize(WIDE)
            places = max(-value.as_tuple().exponent, places)
        return with_places(value, places) or abs(with_places(value, places))  # never -0.00

    def _unit(self, operator: str, other: Kind, label: str) -> str:
        units = {self.unit, other.unit} - {""}
        if len(units) > 1 and (operator in "+-" or (self.is_money and other.is_money)):
            message = _("%(label)s mixes different units or currencies.")
            raise errors.invalid(message, label=label)
        if operator in "+-":
            return self.unit or other.unit
        if operator == "/" and other.unit:
            return self.unit if self.is_money and not other.is_money else ""
        if operator == "*" and self.unit == other.unit != PERCENT:
            return ""  # its square
        units -= {PERCENT}
        money = [kind.unit for kind in (self, other) if kind.is_money]
        return money[0] if len(money) == 1 else units.pop() if len(units) == 1 else ""


def kind_of(column: Column) -> Kind:
    kind = kind_of_field(column.value_field)
    unit = ROW_CURRENCY if column.currency else column.unit
    is_exact = kind.is_exact and not (column.annotation and kind.type == "decimal")
    return replace(kind, is_exact=is_exact, unit=unit)


def kind_of_field(field: Any) -> Kind:
    kind, places = type_of(field), getattr(field, "decimal_places", None)
    return Kind(kind, places or 0, kind != "decimal" or places is not None)


def kind_of_constant(value: Any) -> Kind | None:
    if isinstance(value, timedelta):
        return Kind("duration")
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    if isinstance(value, int):
        return Kind("integer")
    return Kind("decimal", max(-int(Decimal(str(value)).as_tuple().exponent), 0))


def with_places(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal((0, (1,), -places)), context=WIDE)


def as_decimal(value: Any) -> Decimal:
    if isinstance(value, timedelta):
        return Decimal(value // MICROSECOND)
    return Decimal(repr(value) if isinstance(value, float) else value)


def fetched(kind: Kind, field: Any, value: Any, connection: Any) -> Any:
    """A value that is not null, as Python has it, however the database's driver gave it."""
    if kind.is_quantity:
        return as_decimal(value)
    if kind.type == "boolean":
        return bool(value)
    if kind.type == "date":
        day = date.fromisoformat(value[:10]) if isinstance(value, str) else value
        return day.date() if isinstance(day, datetime) else day
    if kind.type == "datetime":
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        if settings.USE_TZ:
            # In UTC, because Python takes the two hours of a night when clocks go back for one.
            return moment.replace(tzinfo=moment.tzinfo or connection.timezone).astimezone(UTC)
        return moment
    parse = _STORED_AS_TEXT.get(field.get_internal_type())
    return parse(value) if parse and isinstance(value, str) else value
