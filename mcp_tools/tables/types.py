"""The type of a field's values, and whether the database stores them as the ORM gives them."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal
from uuid import UUID

from django.db import connection, models
from django.db.models import Value

from mcp_tools.encoding import to_json

ColumnType = Literal[
    "text", "integer", "decimal", "float", "boolean", "date", "datetime", "duration", "json"
]
NUMBERS = ("integer", "decimal", "float")

_TEXTS = ["Ab 1,é", "1350", "+14155552671", "long " * 1000]
# Each type's field and Python class, with stored values to try a converter on, in rising order.
# A bool is an int and a datetime is a date, so they come first.
_TYPES: list[tuple[ColumnType, type[models.Field[Any, Any]], Any, list[Any]]] = [
    ("boolean", models.BooleanField, bool, [False, True]),
    ("integer", models.IntegerField, int, [-7, 0, 1, 9, 10, 1350, 31999]),
    ("decimal", models.DecimalField, Decimal, [Decimal(-7), Decimal(0), Decimal(1), Decimal(13)]),
    ("float", models.FloatField, float, [-7.5, 0.0, 1.0, 1350.25]),
    ("datetime", models.DateTimeField, datetime, [datetime(2026, 3, 5, 23, 30, 1, tzinfo=UTC)]),
    ("date", models.DateField, date, [date(2026, 3, 5)]),
    ("duration", models.DurationField, timedelta, [timedelta(0), timedelta(days=1, seconds=1)]),
    ("json", models.JSONField, dict | list, []),
    ("text", models.UUIDField, UUID, [UUID(int=0xABC1350)]),
    ("text", models.CharField, str, _TEXTS),
    ("text", models.TextField, str, _TEXTS),
]


@dataclass(frozen=True)
class Conversion:
    """How a field turns what is stored into another value, as cents become 13.50."""

    type: ColumnType = "text"  # of the ORM's value
    keeps_order: bool = False  # so the database can compare and sort what it stores


def type_of(field: models.Field[Any, Any]) -> ColumnType:
    if field.get_internal_type() in ("ArrayField", "HStoreField"):
        return "json"
    if conversion := conversion_of(field):
        return conversion.type
    return next((name for name, kind, _class, _values in _TYPES if isinstance(field, kind)), "text")


def conversion_of(field: models.Field[Any, Any]) -> Conversion | None:
    """None where the ORM gives the stored value, perhaps wrapped in a class of its own."""
    if field.get_internal_type() == "ArrayField":
        return Conversion("json") if conversion_of(field.base_field) else None  # type: ignore[attr-defined]
    converters = field.get_db_converters(connection)
    if all(str(getattr(each, "__module__", "")).startswith("django.") for each in converters):
        return None
    return _try_converters(field, id(field))


@lru_cache(maxsize=1024)
def _try_converters(field: models.Field[Any, Any], identity: int) -> Conversion | None:
    """Read some stored values and write them back. What cannot be shown harmless is converted.

    Writing matters too, since fields of encrypted text let through what they cannot decrypt.
    The cache needs `identity`, because copies of a field are equal.
    """
    stored_as = getattr(models, field.get_internal_type(), models.Field)
    samples = next((values for _, kind, _, values in _TYPES if issubclass(stored_as, kind)), [])
    samples = [to_json(value) for value, _label in field.flatchoices if value] or samples
    try:
        read = [_read(field, sample) for sample in samples]
        written = [field.get_db_prep_save(value, connection) for value in read]
        expected = [stored_as().get_db_prep_save(sample, connection) for sample in samples]
    except Exception:
        return Conversion()
    if not samples:
        return Conversion("json" if isinstance(field, models.JSONField) else "text")
    if written == expected and to_json(read) == to_json(samples):
        return None
    kinds = (name for name, _, cls, _ in _TYPES if all(isinstance(value, cls) for value in read))
    kind: ColumnType = next(kinds, "text")
    is_rising = kind in NUMBERS and all(a < b for a, b in pairwise(read))
    is_number = all(isinstance(sample, int | float | Decimal) for sample in samples)
    return Conversion(kind, keeps_order=is_number and is_rising and written == expected)


def _read(field: models.Field[Any, Any], value: Any) -> Any:
    for convert in field.get_db_converters(connection):
        value = convert(value, Value(None, field), connection)
    return value
