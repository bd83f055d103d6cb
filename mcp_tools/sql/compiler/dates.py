"""Dates and times in the caller's calendar, and each database's date functions on the other."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from mcp_tools.errors import ToolError
from mcp_tools.sql import calendar, errors, types
from mcp_tools.sql.calendar import Span
from mcp_tools.sql.compiler import hints
from mcp_tools.sql.compiler.casts import as_moment, as_text, cast
from mcp_tools.sql.compiler.constants import adapt, constant
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.files import refuse_as_date
from mcp_tools.sql.compiler.values import Sql
from mcp_tools.sql.types import MOMENTS, Type

MAX_SAFE_DAYS = 365_000  # from any date that Django can store, this far is still a date
_SYNONYMS = {"dayofweek": "dow", "dayofyear": "doy", "weekday": "dow"}
_CLOCK = ("hour", "minute", "second")
_DURATION_PARTS = {
    "epoch": "({} / 1e6)",
    "day": "CAST({} / 86400000000 AS integer)",
    "hour": "(CAST({} / 3600000000 AS integer) % 24)",
    "minute": "(CAST({} / 60000000 AS integer) % 60)",
}


def is_ordinary(moment: Sql) -> bool:
    """Whether it is a date or a time that is too near for any of PostgreSQL's functions to fail."""
    return moment.kind in MOMENTS and moment.is_plain


def interval(context: Context, text: Sql) -> Sql:
    result = cast(context, text, types.DURATION)
    if isinstance(text.value, str) and not context.is_sqlite:
        with suppress(ValueError):  # PostgreSQL reads it. Its size tells whether it can overflow.
            return replace(result, value=calendar.parse_span(text.value))
    return result


def operands(context: Context, operator: str, left: Sql, right: Sql) -> tuple[Sql, Sql]:
    """Both operands, with a text read as the date or interval that the other one calls for."""
    if left.kind == "text" and (context.is_sqlite or right.kind == "duration"):
        with suppress(ToolError):
            left = as_moment(context, left)
    if right.kind == "text" and operator in "+-":
        ends_in_unit = str(right.value)[-1:].strip("Zz").isalpha() and right.value != "now"
        is_span = right.is_constant and (operator == "+" or ends_in_unit)
        if is_span or left.kind == "duration":
            right = interval(context, right)
        elif context.is_sqlite or not right.is_constant:
            right = as_moment(context, right)
        else:
            right = replace(right, type=left.type)  # which is the type that PostgreSQL gives it
    return left, right


def shift(context: Context, moment: Sql, span: Sql, sign: int) -> Sql:
    if not context.is_sqlite:
        is_near = span.is_constant and abs(span.value.microseconds) < MAX_SAFE_DAYS * 86400e6
        text = f"({moment} {'+' if sign > 0 else '-'} {span})"
        return Sql(text, types.DATETIME, is_safe=is_near and moment.is_stored)
    if not span.is_constant:
        return Sql(f"copilot_shift_by({moment}, {span} * {sign})", types.DATETIME, is_safe=True)
    by = span.value * sign
    text = f"copilot_shift({moment}, {by.months}, {by.days}, {by.seconds})"
    result = Sql(text, types.DATETIME, is_safe=True)
    return result if by.seconds else cast(context, result, moment.type)


def add_days(context: Context, moment: Sql, days: Sql, sign: int) -> Sql:
    if moment.kind == "date" and not context.is_sqlite:
        is_safe = days.is_constant and abs(days.value) < MAX_SAFE_DAYS and moment.is_stored
        text = f"({moment} {'+' if sign > 0 else '-'} CAST({days} AS integer))"
        return Sql(text, types.DATE, is_safe=is_safe)
    span = constant(context, Span(days=days.value)) if days.is_constant else None
    later = shift(context, moment, span or as_duration(context, days), sign)
    return cast(context, later, moment.type)


def as_duration(context: Context, days: Sql) -> Sql:
    text = context.pick(f"({days} * 86400000000)", f"({days} * INTERVAL '1 day')")
    return Sql(text, types.DURATION)


def difference(context: Context, later: Sql, earlier: Sql) -> Sql:
    text, kind = f"copilot_elapsed({later}, {earlier})", types.DURATION
    if later.kind == earlier.kind == "date":
        text, kind = f"CAST(julianday({later}) - julianday({earlier}) AS integer)", types.INTEGER
    is_safe = context.is_sqlite or (later.is_plain and earlier.is_plain)
    return Sql(context.pick(text, f"({later} - {earlier})"), kind, is_safe=is_safe)


def truncate(context: Context, unit: Sql, value: Sql, *zone: Sql) -> Sql:
    moment = as_moment(context, value)
    if context.is_sqlite:
        if zone:
            context.require_postgresql("another time zone", hints.instead_of("timezone"))
        text = f"copilot_truncate({moment}, '{_one_of(unit.value, calendar.UNITS)}')"
        return cast(context, Sql(text, types.DATETIME, is_safe=True), moment.type)
    is_safe = is_ordinary(value) and str(unit.value).lower() in calendar.UNITS and not zone
    kind = types.DURATION if moment.kind in ("duration", "time") else types.DATETIME
    text = f"date_trunc({', '.join(map(str, [unit, moment, *zone]))})"
    return Sql(text, kind, is_safe=is_safe)


def extract(context: Context, part: str, value: Sql, *, as_float: bool = False) -> Sql:
    """`as_float` is for `date_part`, which differs from EXTRACT only in its type."""
    given, part = value, _SYNONYMS.get(part.lower(), part.lower())
    refuse_as_date(value)
    if value.kind == "integer":  # the days between two dates
        value = as_duration(context, value)
    elif value.kind not in ("duration", "time"):
        value = as_moment(context, value)
    is_whole = part.removesuffix("s") not in ("epoch", "second")
    kind = Type("float" if as_float else "decimal", 0, is_whole and not as_float, is_whole)
    if not context.is_sqlite:
        if not re.fullmatch("[a-z_]+", part):
            raise errors.invalid(f"“{part[:40]}” is none of: {', '.join(calendar.PARTS)}.")
        text = f"date_part('{part}', {value})" if as_float else f"EXTRACT('{part}' FROM {value})"
        is_safe = given.kind == "datetime" or (is_ordinary(given) and part not in _CLOCK)
        return Sql(text, kind, is_safe=is_safe and part in calendar.PARTS)
    if value.kind == "duration":
        text = _DURATION_PARTS[_one_of(part, list(_DURATION_PARTS))].format(value)
    else:
        moment = f"'1970-01-01 ' || {value}" if value.kind == "time" else value
        text = f"copilot_extract({moment}, '{_one_of(part, calendar.PARTS)}')"
    return Sql(text, replace(kind, kind="decimal"), is_safe=True)


def part_of_age(context: Context, part: str, moments: Sequence[Sql]) -> Sql:
    """On SQLite: the whole years, or the months beyond them, of `age(later, earlier)`."""
    part = part.lower().removesuffix("s")
    if part not in ("year", "month"):
        context.require_postgresql(f"the {part[:20]} of an age", hints.instead_of("age"))
    both = [constant(context, context.now.date()), *moments][-2:]
    ends = ", ".join(as_moment(context, moment).text for moment in both)
    return Sql(f"(copilot_months({ends}) {'/' if part == 'year' else '%'} 12)", types.WHOLE_DECIMAL)


def modified(context: Context, arguments: Sequence[Sql]) -> Sql:
    """The moment that the arguments of SQLite's date functions describe, in the caller's zone."""
    first, *modifiers = arguments or [constant(context, context.now)]
    modifiers = [each for each in modifiers if _words(each) not in ("localtime", "utc")]
    if context.is_sqlite:
        return _left_to_sqlite(context, first, modifiers)
    moment = as_moment(context, first)
    for modifier in modifiers:
        words = _words(modifier)
        if words.startswith("start of "):
            moment = truncate(context, constant(context, words.removeprefix("start of ")), moment)
        elif weekday := re.fullmatch(r"weekday ([0-6])", words):
            ahead = f"(({weekday[1]} + 7 - {extract(context, 'dow', moment)}) % 7)"
            moment = add_days(context, moment, Sql(ahead, types.INTEGER), 1)
        else:
            moment = shift(context, moment, interval(context, as_text(context, modifier)), 1)
    return moment


def _left_to_sqlite(context: Context, first: Sql, modifiers: Sequence[Sql]) -> Sql:
    if _words(first) == "now" or re.search(r":\d\d(\.\d+)? ?(z|[+-]\d\d:\d\d)$", _words(first)):
        first = adapt(context, first, types.DATETIME)
    if first.kind in types.NUMBERS and modifiers and _words(modifiers[0]) == "unixepoch":
        text = f"copilot_datetime(datetime({first}, 'unixepoch') || 'Z')"
        first, modifiers = Sql(text, types.DATETIME), modifiers[1:]
    if not modifiers:
        return first
    arguments = ", ".join(map(str, [first, *modifiers]))
    return Sql(f"strftime('%Y-%m-%d %H:%M:%f', {arguments})", types.DATETIME)


def sqlite_function(name: str, context: Context, *arguments: Sql) -> Sql:
    """`date`, `time`, `datetime` or `julianday`."""
    if len(arguments) == 1:  # a modifier such as unixepoch says what a number means
        refuse_as_date(arguments[0])
    moment = modified(context, arguments)
    kind = types.FLOAT if name == "julianday" else Type(name)
    if context.is_sqlite:
        return Sql(f"{name}({moment})", kind, is_safe=True)
    if name == "date":
        is_safe = len(arguments) == 1 and arguments[0].kind in MOMENTS
        return Sql(f"CAST({moment} AS date)", kind, is_safe=is_safe)
    if name == "julianday":
        return Sql(f"(date_part('epoch', CAST({moment} AS timestamp)) / 86400 + 2440587.5)", kind)
    return Sql(
        cast(context, truncate(context, constant(context, "second"), moment), kind).text, kind
    )


def _words(modifier: Sql) -> str:
    return modifier.value.strip().lower() if isinstance(modifier.value, str) else ""


def _one_of(word: object, valid: Sequence[str]) -> str:
    word = word.strip().lower().removesuffix("s") if isinstance(word, str) else ""
    if word not in valid:
        raise errors.invalid(f"The unit must be constant text, and one of: {', '.join(valid)}.")
    return word
