"""Arithmetic, concatenation, and the two sides of a comparison."""

import re
from contextlib import suppress
from dataclasses import replace

from mcp_tools import conf
from mcp_tools.errors import ToolError
from mcp_tools.sql import errors, types
from mcp_tools.sql.calendar import Span
from mcp_tools.sql.compiler import dates
from mcp_tools.sql.compiler.casts import (
    NESTED,
    as_number,
    as_text,
    bounded,
    capped,
    cast,
    mix_safely,
)
from mcp_tools.sql.compiler.constants import adapt, check_date, constant
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.files import holds_text, is_from_file, refuse_as_date
from mcp_tools.sql.compiler.scopes import Scope
from mcp_tools.sql.compiler.values import Sql
from mcp_tools.sql.types import MOMENTS, NUMBERS, Type, common_type

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
MAX_FLOAT_PLACES = 10
MAX_CHAIN = 8


def comparable(scope: Scope, left: Sql, others: list[Sql]) -> tuple[Sql, list[Sql]]:
    """The sides of a comparison, with the help that they need in order to meet."""
    context = scope.context
    sides = [left, *(_meeting(context, other, left) for other in others)]
    if others:
        sides[0] = _meeting(context, left, others[0])
    kinds = {side.kind for side in sides if side.value is not None}
    if context.is_sqlite and kinds == set(MOMENTS):
        sides = [cast(context, side, types.DATETIME) for side in sides]
    pairs = list(zip(sides, [left, *others], strict=True))
    may_fail = any(not (new is old or new.is_constant or new.is_safe) for new, old in pairs)
    if may_fail or ("float" in kinds and not mix_safely(context, sides)):
        scope.may_fail()
    return sides[0], sides[1:]


def _meeting(context: Context, side: Sql, other: Sql) -> Sql:
    """One side, changed only if the database could not compare it with the other as it is."""
    if is_from_file(side, "text") and other.kind in (*NUMBERS, *MOMENTS):
        raise holds_text(side)
    if other.kind in MOMENTS or (isinstance(other.value, str) and _DATE.match(other.value)):
        refuse_as_date(side)
    if is_from_file(side, "decimal") and other.kind == "text" and other.output:
        raise errors.invalid("The file has numbers with decimals where the other side has text.")
    if is_from_file(side, "integer") and other.kind == "text" and not other.is_constant:
        # Codes that happen to have only digits. The lineage lets SQLite have an index on them.
        return replace(cast(context, side, types.TEXT), is_safe=True, lineage=side.lineage)
    if side.kind == "integer" and other.kind == "duration" and not side.is_constant:
        # One date less another is a number of days.
        return dates.as_duration(context, side) if other.is_fixed else side
    if side.kind == "text" and other.kind in NUMBERS and not (side.source or side.is_constant):
        if context.is_sqlite and not (other.is_parameter or other.source):
            raise _never_equal()
        return cast(context, side, types.INTEGER if side.type.is_whole else types.DECIMAL)
    if side.kind == "uuid" and other.kind == "text" and not other.is_constant:
        return as_text(context, side)
    if not side.is_constant or side.value is None or other.kind in ("null", "unknown"):
        return side
    if other.is_constant and other.kind == "text":
        return side
    if not context.is_sqlite:
        check_date(side, other.type)
        misfits = {("text", "integer"), ("text", "decimal"), ("integer", "boolean")}
        is_misfit = (side.kind, other.kind) in misfits
        is_misfit |= side.kind in NUMBERS and other.kind == "text" and bool(other.source)
        return adapt(context, side, other.type) if is_misfit else side
    if side.kind == "text" and other.kind in ("integer", "float"):
        with suppress(ToolError):
            side = adapt(context, side, other.type) if side.is_parameter else side
        if side.kind == "text" and not other.source:
            raise _never_equal()
        return side
    is_own = other.kind in ("text", "integer", "float") or side.kind == "duration"
    return (
        side if is_own or (side.kind, other.kind) in _NATIVE else adapt(context, side, other.type)
    )


_NATIVE = {("integer", "boolean"), ("float", "boolean"), ("float", "decimal")}


def _never_equal() -> ToolError:
    return errors.invalid(
        "The query compares text with a number, and to SQLite any text is greater than any "
        "number. Write both as text, as in strftime('%m', day) = '03', or CAST the text."
    )


def concatenate(context: Context, parts: list[Sql]) -> Sql:
    if not context.is_sqlite and (nested := [part for part in parts if part.kind in NESTED]):
        context.texts += len(parts)
        return bounded(context, Sql(f"({' || '.join(map(str, parts))})", nested[0].type))
    texts = [as_text(context, part) for part in parts]
    if all(isinstance(text.value, str) for text in texts):
        if sum(len(text.value) for text in texts) > conf.SQL_MAX_VALUE_BYTES.get():
            raise errors.value_too_large()
        return constant(context, "".join(text.value for text in texts))
    context.texts += len(texts) - 2
    return Sql(_chained(context, texts), types.TEXT)


def _chained(context: Context, texts: list[Sql]) -> str:
    """Join texts in halves, since PostgreSQL keeps each partial result of `a || b || c`."""
    middle = len(texts) // 2
    parts = [text.text for text in texts]
    if len(texts) > MAX_CHAIN:
        parts = [_chained(context, half) for half in (texts[:middle], texts[middle:])]
    return capped(context, f"({' || '.join(parts)})")


def arithmetic(context: Context, operator: str, left: Sql, right: Sql) -> Sql:
    if {left.kind, right.kind} & {*MOMENTS, "time", "duration"}:
        return _with_time(context, operator, left, right)
    for side in (left, right):
        if context.is_sqlite and side.kind == "text":
            # SQLite would read the digits that a constant starts with, so a date would be its year.
            adapt(context, side, types.DECIMAL)
    is_safe = context.is_sqlite or _cannot_overflow(left, right)
    left, right = as_number(context, left), as_number(context, right)
    kind = _arithmetic_type(operator, left.type, right.type)
    if operator in "+-":
        terms = f"{left.terms or left} {operator} {right}"  # SQLite parses few levels of brackets
        return replace(exact(context, f"({terms})", kind), terms=terms, is_safe=is_safe)
    text = f"({left} {operator} {_divisor(context, operator, right)})"
    if context.is_sqlite and operator != "*" and "decimal" in (left.kind, right.kind):
        # SQLite stores 10.00 as the integer 10, and its % drops the fractions.
        text = f"(CAST({left} AS real) / {right})" if operator == "/" else f"mod({left}, {right})"
    return replace(exact(context, text, kind), is_safe=is_safe)


def _cannot_overflow(left: Sql, right: Sql) -> bool:
    """PostgreSQL's numeric holds far more digits than two columns or literals can give."""
    kinds = {left.kind, right.kind}
    are_plain = left.is_plain and right.is_plain
    return are_plain and "decimal" in kinds and kinds <= {"decimal", "integer"}


def _arithmetic_type(operator: str, left: Type, right: Type) -> Type:
    kind = common_type([left, right])
    if kind.kind not in NUMBERS:
        kinds = (left.kind, right.kind)
        return types.DECIMAL if "decimal" in kinds else left if "json" in kinds else types.UNKNOWN
    if operator == "/" and kind.kind != "integer":
        return Type(kind.kind, kind.places, is_exact=False)
    return replace(kind, places=left.places + right.places) if operator == "*" else kind


def _divisor(context: Context, operator: str, value: Sql) -> str:
    """Dividing by zero gives null on SQLite, and would fail on PostgreSQL."""
    if operator in "/%" and not (context.is_sqlite or (value.is_constant and value.value)):
        return f"NULLIF({value}, 0)"
    return value.text


def exact(context: Context, text: str, kind: Type) -> Sql:
    """SQLite's decimals are floats. Rounded at each step, 0.10 + 0.20 equals 0.30."""
    is_decimal = context.is_sqlite and kind.kind == "decimal" and kind.is_exact
    if is_decimal and 0 < kind.places <= MAX_FLOAT_PLACES:
        text = f"round({text}, {kind.places})"
    return Sql(text, kind)


def _with_time(context: Context, operator: str, left: Sql, right: Sql) -> Sql:
    if (operator == "+" and right.kind in MOMENTS) or (operator == "*" and left.kind != "duration"):
        left, right = right, left
    is_read = "text" in (left.kind, right.kind)  # as an interval, which it may not be
    left, right = dates.operands(context, operator, left, right)
    sign = 1 if operator == "+" else -1
    match left.kind, operator, right.kind:
        case "date" | "datetime", "-", "date" | "datetime":
            return dates.difference(context, left, right)
        case "date" | "datetime", "+" | "-", "duration":
            moment = dates.shift(context, left, right, sign)
            return replace(moment, is_safe=False) if is_read and not right.is_constant else moment
        case "date" | "datetime", "+" | "-", "integer":
            return dates.add_days(context, left, right, sign)
    if not context.is_sqlite:
        kind = types.DATETIME if left.kind in MOMENTS else types.DURATION
        kind = types.TIME if {left.kind, right.kind} == {"time", "duration"} else kind
        divisor = right if right.kind == "duration" else _divisor(context, operator, right)
        return Sql(f"({left} {operator} {divisor})", kind)
    match left.kind, operator, right.kind:
        case ("null", _, _) | (_, _, "null"):
            return constant(context, None)
        case "duration", "*", "integer" if isinstance(left.value, Span) and right.is_constant:
            return constant(context, left.value * right.value)
        case ("duration", "+" | "-", "duration") | (
            "duration",
            "*" | "/",
            "integer" | "decimal" | "float",
        ):
            if any(getattr(side.value, "months", 0) for side in (left, right)):
                raise errors.not_allowed("Arithmetic on months", "Add each interval to the date.")
            # SQLite holds microseconds, so dividing by thousands turns them into another unit.
            is_number = operator == "/" and right.is_constant and right.value % 1000 == 0
            kind = types.UNKNOWN if is_number else types.DURATION
            return Sql(f"({left} {operator} {right})", kind, is_safe=not is_read)
    raise errors.invalid(f"There is no operation {left.kind} {operator} {right.kind}.")
