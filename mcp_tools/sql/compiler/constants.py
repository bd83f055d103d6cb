"""Literals and parameters. Text is always bound, and never becomes part of the SQL."""

import json
import re
import uuid
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from pydantic import TypeAdapter

from mcp_tools.errors import ToolError
from mcp_tools.sql import calendar, types
from mcp_tools.sql.calendar import Span
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.values import Sql
from mcp_tools.sql.types import MOMENTS, NUMBERS, Type

MAX_EXPONENT = 300
_BOOLEAN = TypeAdapter(bool)
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_DAY_OR_MONTH_FIRST = re.compile(r"\s*\d\d?[-/.]\d\d?[-/.]\d")
_EXAMPLES = {
    **dict.fromkeys(NUMBERS, "a number, such as 1234.50"),
    "boolean": "TRUE or FALSE",
    "date": "a date, such as '2026-03-31'",
    "datetime": "a date or a time, such as '2026-03-31 14:30:00'",
    "time": "a time, such as '14:30:00'",
    "duration": "an interval, such as '3 days'",
    "uuid": "a UUID",
    "json": "JSON",
}


def constant(context: Context, value: Any) -> Sql:
    def typed(kind: Type, sqlite: Any, postgresql: str, cast: str) -> Sql:
        if context.is_sqlite:
            return Sql(context.mark(sqlite), kind, value)
        return Sql(f"CAST({context.mark(postgresql)} AS {cast})", kind, value)

    match value:
        case None:
            return Sql("NULL", types.NULL, None)
        case bool():
            return Sql(context.pick(str(int(value)), str(value).upper()), types.BOOLEAN, value)
        case int() if abs(value) < 2**63:
            return Sql(str(value) if value >= 0 else f"({value})", types.INTEGER, value)
        case int() | Decimal():
            digits = format(Decimal(value), "f")
            kind = Type(context.pick("float", "decimal"), len(digits.partition(".")[2]))
            # The point keeps `5.` and `1e3` from being taken for integers.
            return Sql(f"({digits}{'' if kind.places else '.'})", kind, value)
        case datetime():
            aware = value.replace(tzinfo=context.zone).isoformat()
            return typed(types.DATETIME, calendar.write(value), aware, "timestamptz")
        case date():
            return typed(types.DATE, value.isoformat(), value.isoformat(), "date")
        case time():
            return typed(types.TIME, value.isoformat(), value.isoformat(), "time")
        case uuid.UUID():
            return typed(types.UUID, value.hex, value.hex, "uuid")
        case Span():
            spelt = f"{value.months} months {value.days} days {value.seconds:f} seconds"
            return typed(types.DURATION, value.microseconds, spelt, "interval")
    # PostgreSQL gives it the type of whatever it meets, as it does a literal.
    return Sql(context.mark(value), types.TEXT, value)


def number(text: str) -> int | Decimal:
    try:
        value = Decimal(text)
        if value.is_finite() and abs(value.adjusted()) < MAX_EXPONENT and len(text) < MAX_EXPONENT:
            return int(value) if text.strip().lstrip("+-").isdigit() else value
    except ArithmeticError:
        pass
    raise _unfit(text, "decimal")


def parameter(context: Context, name: str) -> Any:
    try:
        return context.params[name]
    except KeyError:
        message = f"No value was given for :{name[:100]}. Pass it in `params`."
        raise ToolError(message, "missing_parameter") from None


def from_json(context: Context, value: Any) -> Sql:
    context.count_nodes()
    if isinstance(value, list | dict):
        raise ToolError("A parameter is one value, or a list after IN.", "invalid_value")
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    result = constant(context, number(repr(value)) if is_number else value)
    return replace(result, is_parameter=True)


def check_date(sql: Sql, to: Type) -> None:
    """PostgreSQL would read 03/04/2026 by a setting that the user does not know."""
    if to.kind in MOMENTS and isinstance(sql.value, str) and _DAY_OR_MONTH_FIRST.match(sql.value):
        raise _unfit(sql.value, to.kind)


def adapt(context: Context, sql: Sql, to: Type) -> Sql:
    """A constant as this type. Anything else is returned as it is."""
    if not sql.is_constant or sql.value is None or sql.kind == to.kind:
        return sql
    try:
        if to.kind == "json":
            document = json.dumps(json.loads(str(sql.value)))
            return Sql(f"json({context.mark(document)})", to, is_safe=True)
        return constant(context, _convert(context, sql, to.kind))
    except (ValueError, OverflowError):
        raise _unfit(str(sql.value), to.kind) from None


def _convert(context: Context, sql: Sql, kind: str) -> Any:
    value = sql.value
    match sql.kind, kind:
        case "integer" | "decimal" | "float", "text":
            return str(value)
        case "text" | "integer", "boolean":
            return _BOOLEAN.validate_python(value)
        case "date", "datetime":
            return calendar.as_datetime(value)
        case "text", "integer" | "decimal" | "float":
            return number(value)
        case "text", "date" | "datetime":
            moment = _moment(context, value.strip())
            return moment.date() if kind == "date" and moment.time() == time() else moment
        case "text", "time":
            return time.fromisoformat(value.strip())
        case "text", "uuid":
            return uuid.UUID(value.strip())
        case "text", "duration":
            return calendar.parse_span(value)
        case "integer" | "decimal" | "float", "date" | "datetime" | "uuid" | "duration" | "time":
            raise ValueError(value)
    return value


def _moment(context: Context, text: str) -> datetime:
    if text.lower() in _DAYS_FROM_TODAY:
        return calendar.as_datetime(context.now.date() + timedelta(_DAYS_FROM_TODAY[text.lower()]))
    return context.now if text.lower() == "now" else calendar.read(text, context.zone)


def _unfit(value: str, kind: str) -> ToolError:
    return ToolError(
        f"“{value[:100]}” stands where there must be {_EXAMPLES[kind]}.", "invalid_value"
    )
