"""A value from a model or a client, as the type of the column that it is compared with."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any

import pydantic
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.dateparse import parse_date, parse_datetime, parse_duration
from django.utils.translation import gettext as _
from pydantic import Field, TypeAdapter

from mcp_tools.encoding import dumps
from mcp_tools.errors import ToolError
from mcp_tools.tables.columns import Column, ColumnType

_PARSERS: dict[str, TypeAdapter[Any]] = {
    "integer": TypeAdapter(Annotated[int, Field(ge=-(2**63), lt=2**63)]),
    "decimal": TypeAdapter(Annotated[Decimal, Field(max_digits=100)]),
    "float": TypeAdapter(Annotated[float, Field(allow_inf_nan=False)]),
    "boolean": TypeAdapter(bool),
}
_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_EXAMPLES = {
    "integer": "42",
    "decimal": "1234.50",
    "float": "1234.5",
    "boolean": "true",
    "date": '"2026-03-31"',
    "datetime": '"2026-03-31T14:30:00"',
    "duration": '"PT8H30M"',
    "text": '"text"',
}


def parse_for(column: Column, value: Any) -> Any:
    """A choice may be given by its label, as people and models see both."""
    choices = column.choices if isinstance(value, str) else ()
    if choices and value not in [stored for stored, _label in choices]:
        for stored, label in choices:
            if value.strip().casefold() in (str(stored).casefold(), str(label).casefold()):
                return stored
    parsed = parse_as(column.type, value, column.name)
    if column.type != "text" or column.is_masked or column.is_converted:
        return parsed
    try:
        return column.value_field.to_python(parsed)  # a UUID, a time, a duration, …
    except ValidationError as error:
        raise ToolError(f"{column.name}: {' '.join(error.messages)}", "invalid_arguments") from None


def parse_as(kind: ColumnType, value: Any, name: str) -> Any:
    if kind == "json":
        return value
    try:
        return _parse(kind, value)
    except (pydantic.ValidationError, ValueError, OverflowError):
        message = _("“%(name)s” takes a value such as %(example)s, not %(value)s.")
        named = {"name": name, "example": _EXAMPLES[kind], "value": dumps(value)[:100]}
        raise ToolError(message % named, "invalid_arguments") from None


def is_bare_date(value: Any) -> bool:
    try:
        return isinstance(value, str) and parse_date(value.strip()) is not None
    except ValueError:
        return False


def _parse(kind: ColumnType, value: Any) -> Any:
    if not isinstance(value, str | int | float):
        raise ValueError
    if kind == "text":
        return str(value)
    if kind == "decimal" and isinstance(value, str) and _PLAIN_DECIMAL.fullmatch(value):
        return Decimal(value)  # without the parser's slow count of its digits
    if kind in _PARSERS:
        return _PARSERS[kind].validate_python(value.strip() if isinstance(value, str) else value)
    if kind == "duration":
        # A bare number could be seconds, hours or days.
        is_number = str(value).strip().lstrip("-").replace(".", "").isdigit()
        if is_number or (duration := parse_duration(str(value).strip())) is None:
            raise ValueError
        return duration
    moment = parse_datetime(str(value).strip())
    if moment is None or not date.min.year < moment.year:
        raise ValueError
    return moment.date() if kind == "date" else _in_current_zone(moment)


def _in_current_zone(moment: datetime) -> datetime:
    aware = timezone.localtime(moment) if moment.tzinfo else timezone.make_aware(moment)
    return aware if settings.USE_TZ else timezone.make_naive(aware)
