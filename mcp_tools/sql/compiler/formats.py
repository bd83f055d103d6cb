"""`strftime` and `to_char`, each on both databases."""

import re

from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import dates
from mcp_tools.sql.compiler.casts import as_text, cast
from mcp_tools.sql.compiler.context import Context, Sql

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
_BUILT_INTO_SQLITE = {"%Y", "%m", "%d", "%H", "%M", "%S", "%j", "%w", "%W"}
_NUMERIC = {*_BUILT_INTO_SQLITE, "%G", "%y", "%V", "%u", "%I", "%q"}
MAX_LENGTH = 100


def strftime(context: Context, layout: str, moment: Sql) -> Sql:
    if layout == "%s":
        return cast(context, dates.extract(context, "epoch", moment), types.INTEGER)
    pieces = re.findall(r"%.?|[^%]+", layout, re.DOTALL)
    codes = {piece for piece in pieces if piece.startswith("%") and piece != "%%"}
    if len(layout) > MAX_LENGTH or not codes <= {*_CODES, "%w", "%W"}:
        raise errors.not_allowed(f"The format “{layout}”", f"Use {' '.join(_CODES)} %w %W.")
    kind = types.DIGITS if set(pieces) <= _NUMERIC else types.TEXT
    if context.is_sqlite:
        function = "strftime" if codes <= _BUILT_INTO_SQLITE else "copilot_format"
        return Sql(f"{function}({context.mark(layout)}, {moment})", kind)
    if codes & {"%w", "%W"}:
        parts = [_for_postgresql(context, [piece], moment) for piece in pieces]
        return Sql(f"({' || '.join(parts)})", kind)
    return Sql(_for_postgresql(context, pieces, moment), kind)


def to_char(context: Context, layout: str, moment: Sql) -> Sql:
    translated = ""
    for piece in _PATTERN.findall(layout[: MAX_LENGTH + 1]):
        if piece.isalpha() and piece.lower() not in _BY_LOWER_CASE and piece not in "TZ":
            hint = f"Use {' '.join(_PATTERNS)}, and double quotes around other letters."
            raise errors.not_allowed(f"The format “{layout}”", hint)
        translated += _BY_LOWER_CASE.get(piece.lower()) or piece.strip('"').replace("%", "%%")
    return strftime(context, translated, moment)


def _for_postgresql(context: Context, pieces: list[str], moment: Sql) -> str:
    if pieces == ["%w"]:
        return as_text(context, dates.extract(context, "dow", moment)).text
    if pieces == ["%W"]:
        day, weekday = (dates.extract(context, part, moment) for part in ("doy", "isodow"))
        return f"to_char(({day} + 7 - {weekday}) / 7, 'FM00')"
    layout = "".join(_CODES.get(piece) or _verbatim(piece) for piece in pieces)
    return f"to_char({moment}, {context.mark(layout)})"


def _verbatim(piece: str) -> str:
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", piece.replace("%%", "%")))
