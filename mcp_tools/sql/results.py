"""A fetched value as the type that the query was found to have, the same on both databases."""

import json
import uuid
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from decimal import Context as Precision
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import Value

from mcp_tools.sql import calendar
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.types import Type

# What a float can be trusted with after some arithmetic.
SIGNIFICANT_DIGITS = 14
_WIDE = Precision(prec=1000, rounding=ROUND_HALF_UP)

Converter = Callable[[Any], Any]


def converter(kind: Type, context: Context, connection: Any) -> Converter:
    """For values that are not null."""
    converters: dict[str, Converter] = {
        "boolean": bool,
        "date": lambda value: value if isinstance(value, date) else date.fromisoformat(value),
        "datetime": partial(_datetime, context),
        "decimal": partial(_decimal, kind),
        "float": float,
        "integer": lambda value: int(value) if value == int(value) else value,
        "interval": lambda v: v if isinstance(v, timedelta) else timedelta(microseconds=v),
        "json": json.loads,
        "uuid": lambda value: uuid.UUID(str(value)),
    }
    convert = converters.get(kind.kind)

    def leniently(value: Any) -> Any:
        try:
            value = convert(value) if convert else value
        except (ArithmeticError, AttributeError, TypeError, ValueError):
            return value  # SQLite lets a column hold anything
        if kind.field:
            return kind.field.from_db_value(value, Value(None, kind.field), connection)
        return value

    return leniently


def _datetime(context: Context, value: Any) -> datetime:
    if not context.is_sqlite:
        moment: datetime = value
        return moment.replace(tzinfo=UTC) if settings.USE_TZ else moment
    moment = calendar.read(value, context.zone)
    return calendar.in_utc(moment, context.zone) if settings.USE_TZ else moment


def _decimal(kind: Type, value: Any) -> Decimal:
    number = Decimal(repr(value) if isinstance(value, float) else value)
    places = kind.places
    if not kind.is_exact:
        most = max(SIGNIFICANT_DIGITS - 1 - number.adjusted(), places, 2)
        number = _with_places(number, most).normalize(_WIDE)
        places = max(-int(number.as_tuple().exponent), places)
    return _with_places(number, places) or abs(_with_places(number, places))  # no -0.00


def _with_places(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal((0, (1,), -places)), context=_WIDE)
