"""What SQLite lacks, with PostgreSQL's meaning. The prefix keeps them out of the scopes' way."""

import math
import re
import sqlite3
import statistics
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from datetime import datetime, timedelta, tzinfo
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from mcp_tools import conf
from mcp_tools.sql import calendar
from mcp_tools.sql.calendar import Span

current_zone: ContextVar[tzinfo] = ContextVar("sql_time_zone")
MAX_COLLECTED_VALUES = 2_000_000
_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)


def _read(text: str) -> datetime:
    return calendar.read(text, current_zone.get())


def _local(text: Any, stored_zone: str) -> Any:
    try:
        moment = datetime.fromisoformat(text)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(stored_zone))
        return calendar.write(moment.astimezone(current_zone.get()).replace(tzinfo=None))
    except (TypeError, ValueError, OverflowError):
        return text


def _shift(text: str, months: int, days: int, seconds: float) -> str:
    span = Span(months, days, seconds)
    return calendar.write(calendar.shift(_read(text), span, current_zone.get()))


def _shift_by(text: str, microseconds: float) -> str:
    days = int(microseconds / 86400e6)
    return _shift(text, 0, days, microseconds / 1e6 - days * 86400)


def _elapsed(*texts: str) -> int:
    later, earlier = (calendar.in_utc(_read(text), current_zone.get()) for text in texts)
    return (later - earlier) // timedelta(microseconds=1)


def _interval(text: str) -> int | None:
    span = calendar.parse_span(text)
    if span.months:
        raise ValueError("a month has no fixed length")
    return span.microseconds


def _format(layout: str, text: str) -> str:
    moment = _read(text)
    own = {"%q": str((moment.month + 2) // 3), "%e": str(moment.day)}
    return moment.strftime(re.sub("%.", lambda code: own.get(code[0], code[0]), layout))


def _round(value: Any, places: int) -> Any:
    exact = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
    result = exact.quantize(Decimal(1).scaleb(-max(min(int(places), 30), -30)), context=_WIDE)
    return int(result) if isinstance(value, int) and abs(result) < 2**63 else float(result)


def _pad(is_left: bool, text: str, length: int, fill: str) -> str:
    padding = (fill[:length] * length)[: max(length - len(text), 0)]
    return padding + text[:length] if is_left else text[:length] + padding


def _split_part(text: str, separator: str, number: int) -> str:
    parts = text.split(separator) if separator else [text]
    return parts[number - (number > 0)] if 0 < abs(number) <= len(parts) else ""


def _integer(value: Any) -> int | None:
    if isinstance(value, float):
        return int(_round(value, 0))
    return None if value is None else int(value)


def _concat_ws(separator: str | None, *parts: str | None) -> str | None:
    return None if separator is None else separator.join(p for p in parts if p is not None)


def _extreme(choose: Callable[..., Any], *values: Any) -> Any:
    """It never fails, since text comes after every number, as it does in SQLite."""
    present = [value for value in values if value is not None]
    return choose(
        present, key=lambda v: (isinstance(v, bytes), isinstance(v, str), v), default=None
    )


def _or_null(function: Callable[..., Any], *arguments: Any) -> Any:
    """Null for a null, and for what cannot be read, as with SQLite's own functions."""
    try:
        return None if None in arguments else function(*arguments)
    except (AttributeError, TypeError, ValueError, ArithmeticError):
        return None


_STRICT: dict[str, Callable[..., Any]] = {
    "datetime": lambda text: calendar.write(_read(text)),
    "decimal": lambda value, places: f"{value:.{places}f}",
    "elapsed": _elapsed,
    "extract": lambda text, part: calendar.extract(_read(text), part, current_zone.get()),
    "format": _format,
    "initcap": str.title,
    "left": lambda text, count: text[:count],
    "lower": lambda text: str(text).lower(),
    "lpad": partial(_pad, True),
    "months": lambda *texts: calendar.whole_months(*map(_read, texts)),
    "right": lambda text, count: text[-count:] if count else "",
    "round": _round,
    "rpad": partial(_pad, False),
    "shift": _shift,
    "shift_by": _shift_by,
    "split_part": _split_part,
    "truncate": lambda text, unit: calendar.write(calendar.truncate(_read(text), unit)),
    "uuid": lambda text: str(uuid.UUID(text)),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_or_null, function) for name, function in _STRICT.items()},
    "concat_ws": _concat_ws,
    "greatest": partial(_extreme, max),
    "integer": _integer,
    "interval": lambda text: None if text is None else _interval(text),
    "least": partial(_extreme, min),
    "local": _local,
    "real": lambda value: None if value is None else float(value),
}

Rows = list[tuple[Any, ...]]


class _Collector:
    """An aggregate that needs all of its values at once. Nulls are left out."""

    def __init__(self, finish: Callable[[Rows], Any]) -> None:
        self.finish = finish
        self.rows: Rows = []
        self.text_left = conf.SQL_MAX_VALUE_BYTES.get() * 16

    def step(self, *arguments: Any) -> None:
        if arguments[0] is not None:
            self.rows.append(arguments)
            self.text_left -= sum(len(each) for each in arguments if isinstance(each, str))
            if self.text_left < 0 or len(self.rows) > MAX_COLLECTED_VALUES:
                raise OverflowError  # which SQLite reports as a value that is too big

    def finalize(self) -> Any:
        return self.finish(self.rows) if self.rows else None


def _join(rows: Rows) -> str:
    """Each row is a value, the separator, DISTINCT, and three arguments for each sort key."""
    _value, separator, is_distinct, *keys = rows[0]
    for at in reversed(range(3, 3 + len(keys), 3)):
        is_descending, nulls_first = rows[0][at + 1 : at + 3]
        nulls = [row for row in rows if row[at] is None]
        rest = [row for row in rows if row[at] is not None]
        rest.sort(key=lambda row: row[at], reverse=bool(is_descending))
        rows = nulls + rest if nulls_first else rest + nulls
    values = [str(row[0]) for row in rows]
    if is_distinct:
        values = list(dict.fromkeys(values)) if keys else sorted(set(values))
    return str(separator or "").join(values)


def _percentile(is_continuous: bool, rows: Rows) -> Any:
    """Each row is a value, DESC, and the fraction."""
    values, fraction = sorted((row[0] for row in rows), reverse=bool(rows[0][1])), rows[0][2]
    if not is_continuous:
        return values[max(math.ceil(fraction * len(values)) - 1, 0)]
    place = fraction * (len(values) - 1)
    low, high = values[math.floor(place)], values[math.ceil(place)]
    return low + (high - low) * (place % 1)


def _mode(rows: Rows) -> Any:
    return statistics.mode(sorted((row[0] for row in rows), reverse=bool(rows[0][1])))


def _spread(function: Callable[[list[float]], float], rows: Rows) -> Any:
    return _or_null(function, [float(row[0]) for row in rows])


_AGGREGATES: dict[str, Callable[[Rows], Any]] = {
    "join": _join,
    "mode": _mode,
    "percentile_cont": partial(_percentile, True),
    "percentile_disc": partial(_percentile, False),
    "stddev_pop": partial(_spread, statistics.pstdev),
    "stddev_samp": partial(_spread, statistics.stdev),
    "var_pop": partial(_spread, statistics.pvariance),
    "var_samp": partial(_spread, statistics.variance),
}


def register(database: sqlite3.Connection) -> None:
    try:
        database.execute("SELECT copilot_least(1)").close()
    except sqlite3.OperationalError:
        # Only once, since a function cannot be replaced while the host has a cursor open.
        for name, function in _FUNCTIONS.items():
            database.create_function(f"copilot_{name}", -1, function, deterministic=True)
        for name, finish in _AGGREGATES.items():
            collector: Any = partial(_Collector, finish)
            database.create_aggregate(f"copilot_{name}", -1, collector)
