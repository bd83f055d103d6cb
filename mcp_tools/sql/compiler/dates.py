"""Dates and times in the caller's calendar. What is constant is worked out here, at once."""

import re
from collections.abc import Sequence
from datetime import datetime

from mcp_tools.sql import calendar, errors, hints, types
from mcp_tools.sql.calendar import Span
from mcp_tools.sql.compiler.casts import as_moment, as_text, cast
from mcp_tools.sql.compiler.constants import constant
from mcp_tools.sql.compiler.context import Context, Sql

_SYNONYMS = {"dayofweek": "dow", "dayofyear": "doy", "weekday": "dow"}
_INTERVAL_PARTS = {
    "epoch": "({} / 1e6)",
    "day": "CAST({} / 86400000000 AS integer)",
    "hour": "(CAST({} / 3600000000 AS integer) % 24)",
    "minute": "(CAST({} / 60000000 AS integer) % 60)",
}


def shift(context: Context, moment: Sql, span: Sql, sign: int) -> Sql:
    keeps_date = moment.kind == "date" and span.is_constant and not span.value.seconds
    if moment.is_constant and span.is_constant:
        moved = calendar.shift(calendar.as_datetime(moment.value), span.value * sign, context.zone)
        return constant(context, moved.date() if keeps_date else moved)
    if not context.is_sqlite:
        text = f"({cast(context, moment, types.DATETIME)} {'+' if sign > 0 else '-'} {span})"
    elif span.is_constant:
        by = span.value * sign
        text = f"copilot_shift({moment}, {by.months}, {by.days}, {by.seconds})"
    else:
        text = f"copilot_shift_by({moment}, {span} * {sign})"
    result = Sql(text, types.DATETIME)
    return cast(context, result, types.DATE) if keeps_date else result


def add_days(context: Context, moment: Sql, days: Sql, sign: int) -> Sql:
    if days.is_constant:
        return shift(context, moment, constant(context, Span(days=days.value)), sign)
    return cast(context, shift(context, moment, _as_interval(context, days), sign), moment.type)


def _as_interval(context: Context, days: Sql) -> Sql:
    text = context.pick(f"({days} * 86400000000)", f"({days} * INTERVAL '1 day')")
    return Sql(text, types.INTERVAL)


def difference(context: Context, later: Sql, earlier: Sql) -> Sql:
    if later.kind == earlier.kind == "date":
        days = f"CAST(julianday({later}) - julianday({earlier}) AS integer)"
        return Sql(context.pick(days, f"({later} - {earlier})"), types.INTEGER)
    text = context.pick(f"copilot_elapsed({later}, {earlier})", f"({later} - {earlier})")
    return Sql(text, types.INTERVAL)


def truncate(context: Context, unit: str, moment: Sql) -> Sql:
    unit, moment = _one_of(unit, calendar.UNITS), as_moment(context, moment)
    if moment.is_constant:
        start = constant(context, calendar.truncate(calendar.as_datetime(moment.value), unit))
    else:
        text = context.pick(
            f"copilot_truncate({moment}, '{unit}')", f"date_trunc('{unit}', {moment})"
        )
        start = Sql(text, types.DATETIME)
    return cast(context, start, types.Type(moment.kind))


def part_of_age(context: Context, part: str, moments: Sequence[Sql]) -> Sql:
    """The whole years, or the months beyond them, of `age(later, earlier)` or `age(earlier)`."""
    part = part.lower().removesuffix("s")
    if part not in ("year", "month"):
        raise errors.not_allowed(f"The {part[:20]} of an age", hints.instead_of("age"))
    both = [constant(context, context.now.date()), *moments][-2:]
    ends = ", ".join(cast(context, as_moment(context, m), types.DATETIME).text for m in both)
    sqlite = f"(copilot_months({ends}) {'/' if part == 'year' else '%'} 12)"
    postgresql = f"CAST(date_part('{part}', age({ends})) AS integer)"
    return Sql(context.pick(sqlite, postgresql), types.INTEGER)


def extract(context: Context, part: str, value: Sql) -> Sql:
    if value.kind == "integer":  # the days between two dates
        value = _as_interval(context, value)
    if value.kind == "interval":
        part = _one_of(part, list(_INTERVAL_PARTS))
        sqlite = _INTERVAL_PARTS[part].format(value)
    else:
        part = _one_of(part, calendar.PARTS)
        if value.kind == "time":
            sqlite = f"copilot_extract('1970-01-01 ' || {value}, '{part}')"
        else:
            value = as_moment(context, value)
            value = cast(context, value, types.DATETIME) if part == "epoch" else value
            sqlite = f"copilot_extract({value}, '{part}')"
    if value.is_constant and value.kind in types.MOMENTS:
        moment = calendar.as_datetime(value.value)
        return constant(context, calendar.extract(moment, part, context.zone))
    postgresql = f"NULLIF(NULLIF(date_part('{part}', {value}), 'Infinity'), '-Infinity')"
    if part == "epoch":
        return Sql(context.pick(sqlite, postgresql), types.FLOAT)
    return Sql(context.pick(sqlite, f"CAST(floor({postgresql}) AS integer)"), types.INTEGER)


def modified(context: Context, arguments: Sequence[Sql]) -> Sql:
    """The moment that the arguments of SQLite's date functions describe."""
    first, *modifiers = arguments or [constant(context, context.now)]
    if first.kind in types.NUMBERS:
        return _left_to_sqlite(context, first, modifiers)
    moment = as_moment(context, first)
    for index, modifier in enumerate(modifiers):
        words = str(modifier.value).strip().lower() if modifier.is_constant else ""
        if words.startswith("start of "):
            moment = truncate(context, words.removeprefix("start of "), moment)
        elif weekday := re.fullmatch(r"weekday ([0-6])", words):
            ahead = f"(({weekday[1]} + 7 - {extract(context, 'dow', moment)}) % 7)"
            moment = add_days(context, moment, Sql(ahead, types.INTEGER), 1)
        elif not modifier.is_constant:
            return _left_to_sqlite(context, moment, modifiers[index:])
        elif words not in ("localtime", "utc"):  # every time is the caller's already
            moment = shift(
                context, moment, cast(context, as_text(context, modifier), types.INTERVAL), 1
            )
    return moment


def julian_day(context: Context, moment: Sql) -> Sql:
    postgresql = f"(date_part('epoch', CAST({moment} AS timestamp)) / 86400 + 2440587.5)"
    return Sql(context.pick(f"julianday({moment})", postgresql), types.FLOAT)


def to_second(context: Context, moment: Sql) -> Sql:
    moment = cast(context, moment, types.DATETIME)
    is_whole = isinstance(moment.value, datetime) and not moment.value.microsecond
    return moment if is_whole else truncate(context, "second", moment)


def _left_to_sqlite(context: Context, first: Sql, modifiers: Sequence[Sql]) -> Sql:
    if not context.is_sqlite:
        raise errors.not_allowed("A date modifier that varies", "Add n * INTERVAL '1 day' instead.")
    kept = [m for m in modifiers if str(m.value).lower() not in ("localtime", "utc")]
    text = f"datetime({', '.join(map(str, [first, *kept]))})"
    if any(str(modifier.value).lower() == "unixepoch" for modifier in kept):
        text = f"copilot_datetime({text} || 'Z')"
    return Sql(text, types.DATETIME)


def _one_of(word: str, valid: Sequence[str]) -> str:
    word = word.strip().lower()
    word = _SYNONYMS.get(word, word.removesuffix("s"))
    if word not in valid:
        raise errors.invalid(f"“{word[:40]}” is none of: {', '.join(valid)}.")
    return word
