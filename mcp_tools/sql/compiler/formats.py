"""`strftime` and `to_char`, each on the database that has it and on the one that has not."""

import re
import sqlite3
from contextlib import closing
from functools import lru_cache

from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import dates, hints
from mcp_tools.sql.compiler.casts import as_moment, as_text
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.values import Sql

# PostgreSQL's patterns, the longer before the shorter, and strftime's codes for them.
_PATTERNS = {
    **{"YYYY": "%Y", "IYYY": "%G", "YY": "%y", "FMMonth": "%B", "Month": "%B", "Mon": "%b"},
    **{"MM": "%m", "FMDay": "%A", "Day": "%A", "Dy": "%a", "DDD": "%j", "DD": "%d", "IW": "%V"},
    **{"ID": "%u", "HH24": "%H", "HH12": "%I", "HH": "%I", "MI": "%M", "SS": "%S", "AM": "%p"},
    **{"PM": "%p", "Q": "%q", "FMDD": "%e"},
}
_NAMES = ("Month", "Day")  # PostgreSQL pads these with spaces, unless told not to
_CODES = {code: f"FM{name}" if name in _NAMES else name for name, code in _PATTERNS.items()}
_CODES |= {"%I": "HH12", "%F": "YYYY-MM-DD", "%T": "HH24:MI:SS", "%R": "HH24:MI"}
_BY_LOWER_CASE = {name.lower(): code for name, code in _PATTERNS.items()}
_PATTERN = re.compile(rf'"[^"]*"|{"|".join(_PATTERNS)}|.', re.IGNORECASE | re.DOTALL)
_NUMERIC = {
    "%Y",
    "%m",
    "%d",
    "%H",
    "%M",
    "%S",
    "%j",
    "%w",
    "%W",
    "%G",
    "%y",
    "%V",
    "%u",
    "%I",
    "%q",
}
MAX_LENGTH = 100


def strftime(context: Context, given: Sql, *arguments: Sql) -> Sql:
    layout, moment = _layout(given), dates.modified(context, arguments)
    pieces = _pieces(layout)
    if layout == "%s":
        return Sql(f"CAST({unixepoch(context, *arguments)} AS text)", types.DIGITS)
    kind = types.DIGITS if set(pieces) <= _NUMERIC else types.TEXT
    if context.is_sqlite:
        if not sqlite_knows(layout):
            context.require_postgresql(f"the format “{layout}”", "Use to_char.")
        return Sql(f"strftime({given}, {moment})", kind, is_safe=True)
    if not all(piece in (*_CODES, "%w", "%W", "%%") for piece in pieces if piece[0] == "%"):
        raise errors.not_allowed(f"The format “{layout}”", "Use to_char.")
    groups = [[piece] for piece in pieces] if {"%w", "%W"} & set(pieces) else [pieces]
    text = " || ".join(_for_postgresql(context, group, moment) for group in groups)
    is_safe = len(arguments) == 1 and dates.is_ordinary(arguments[0])
    return Sql(f"({text})", kind, is_safe=is_safe)


def unixepoch(context: Context, *arguments: Sql) -> Sql:
    seconds = dates.extract(context, "epoch", dates.modified(context, arguments))
    return Sql(f"CAST(floor({seconds}) AS bigint)", types.INTEGER)


def to_char(context: Context, value: Sql, given: Sql) -> Sql:
    layout = _layout(given)
    if not context.is_sqlite:
        text = f"to_char({as_moment(context, value)}, {given})"
        return Sql(text, types.TEXT, is_safe=dates.is_ordinary(value))
    if value.kind in (*types.NUMBERS, "duration"):
        context.require_postgresql("to_char of a number", hints.instead_of("format"))
    codes = ""
    for piece in _PATTERN.findall(layout):
        if piece.isalpha() and piece.lower() not in _BY_LOWER_CASE and piece not in "TZ":
            hint = f"Use {' '.join(_PATTERNS)}, and double quotes around other letters."
            context.require_postgresql(f"the format “{layout}”", hint)
        codes += _BY_LOWER_CASE.get(piece.lower()) or piece.strip('"').replace("%", "%%")
    text = f"copilot_format({context.mark(codes)}, {as_moment(context, value)})"
    return Sql(text, types.TEXT, is_safe=True)


@lru_cache(maxsize=256)
def sqlite_knows(layout: str) -> bool:
    """It gives null for a code that it does not know, and each version knows more of them."""
    with closing(sqlite3.connect(":memory:")) as database:
        [(result,)] = database.execute("SELECT strftime(?, '2026-03-31')", [layout])
    return result is not None


def as_pattern(layout: str) -> str:
    """The format for `to_char` that says the same as this one for `strftime`."""
    return "".join(_CODES.get(piece) or _verbatim(piece) for piece in _pieces(layout))


def _layout(given: Sql) -> str:
    if not isinstance(given.value, str) or len(given.value) > MAX_LENGTH:
        raise errors.invalid(f"A format is constant text of up to {MAX_LENGTH} characters.")
    return given.value


def _pieces(layout: str) -> list[str]:
    return re.findall(r"%.?|[^%]+", layout, re.DOTALL)


def _for_postgresql(context: Context, pieces: list[str], moment: Sql) -> str:
    if pieces == ["%w"]:
        return as_text(context, dates.extract(context, "dow", moment)).text
    if pieces == ["%W"]:
        day, weekday = (dates.extract(context, part, moment) for part in ("doy", "isodow"))
        return f"to_char(floor(({day} + 7 - {weekday}) / 7), 'FM00')"
    return f"to_char({moment}, {context.mark(as_pattern(''.join(pieces)))})"


def _verbatim(piece: str) -> str:
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", piece.replace("%%", "%")))
