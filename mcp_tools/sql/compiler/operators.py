"""Comparisons and arithmetic that give the same answer on both databases."""

from dataclasses import replace

from mcp_tools.sql import conf, errors, types
from mcp_tools.sql.compiler import dates
from mcp_tools.sql.compiler.casts import as_moment, as_number, as_text, capped, cast
from mcp_tools.sql.compiler.constants import adapt, constant
from mcp_tools.sql.compiler.context import Context, Sql
from mcp_tools.sql.compiler.names import Scope
from mcp_tools.sql.types import MOMENTS, NUMBERS, Type, common_type

MAX_FLOAT_PLACES = 10
MAX_CHAIN = 8


def comparable(scope: Scope, left: Sql, others: list[Sql]) -> tuple[Sql, list[Sql]]:
    """Bring the sides of a comparison to one type."""
    context = scope.context
    is_computed_text = left.kind == "text" and not (left.source or left.is_constant)
    if is_computed_text and all(other.kind in NUMBERS for other in others):
        scope.may_fail()
        left = as_number(context, left)  # as in strftime('%m', day) = 3, where '03' is meant
    others = [
        other if left.is_constant and other.kind != "text" else adapt(context, other, left.type)
        for other in others
    ]
    if others:
        left = adapt(context, left, others[0].type)
    sides = [left, *others]
    kinds = {side.kind for side in sides if side.value is not None}
    if len(kinds) > 1 and not kinds <= {"integer", "decimal"}:
        scope.may_fail()
        if kinds == set(MOMENTS) and context.is_sqlite:
            sides = [cast(context, side, types.DATETIME) for side in sides]
        elif kinds == {"text", "uuid"} or (kinds == {"text", "date"} and not context.is_sqlite):
            sides = [as_text(context, side) for side in sides]
    return sides[0], sides[1:]


def like(context: Context, text: Sql, pattern: Sql, escape: Sql | None) -> Sql:
    """Letter case never matters, as people expect of a search."""
    text, pattern = as_text(context, text), as_text(context, pattern)
    escape = escape or constant(context, "\\")
    if not context.is_sqlite:
        return Sql(f"({text} ILIKE {pattern} ESCAPE {escape})", types.BOOLEAN)
    # SQLite's own LIKE folds ASCII only.
    fold = "{}" if pattern.is_constant and str(pattern.value).isascii() else "copilot_lower({})"
    return Sql(f"({fold.format(text)} LIKE {fold.format(pattern)} ESCAPE {escape})", types.BOOLEAN)


def concatenate(context: Context, parts: list[Sql]) -> Sql:
    texts = [as_text(context, part) for part in parts]
    if all(text.is_constant for text in texts):
        if sum(len(text.value) for text in texts) > conf.MAX_VALUE_BYTES.get():
            raise errors.value_too_large()
        return constant(context, "".join(text.value for text in texts))
    context.texts += len(texts) - 2
    return Sql(_chained(context, texts), types.TEXT)


def _chained(context: Context, texts: list[Sql]) -> str:
    """In halves, since PostgreSQL keeps each partial result of `a || b || c` until the end."""
    middle = len(texts) // 2
    parts = [text.text for text in texts]
    if len(texts) > MAX_CHAIN:
        parts = [_chained(context, half) for half in (texts[:middle], texts[middle:])]
    return capped(context, f"({' || '.join(parts)})")


def arithmetic(context: Context, operator: str, left: Sql, right: Sql) -> Sql:
    if {left.kind, right.kind} & {*MOMENTS, "interval"}:
        return _with_time(context, operator, left, right)
    left, right = as_number(context, left), as_number(context, right)
    kind = common_type([left.type, right.type])
    if kind.kind == "decimal" and operator == "*":
        kind = Type("decimal", left.type.places + right.type.places, kind.is_exact)
    elif kind.kind == "decimal" and operator == "/":
        kind = Type("decimal", kind.places, is_exact=False)
    else:
        kind = Type(kind.kind, kind.places, kind.is_exact)
    if operator in "+-":
        terms = f"{left.terms or left} {operator} {right}"  # SQLite parses few levels of brackets
        return replace(exact(context, f"({terms})", kind), terms=terms)
    first, second = left.text, right.text
    if operator in "/%":
        second = f"NULLIF({second}, 0)"
    if not context.is_sqlite:
        if kind.kind == "integer" and operator == "*":
            first = f"CAST({first} AS bigint)"
        elif kind.kind == "float" and operator == "%":
            first, second = f"CAST({first} AS numeric)", f"CAST({second} AS numeric)"
    elif kind.kind in ("decimal", "float") and operator == "%":
        return exact(context, f"mod({first}, {second})", kind)
    elif kind.kind in ("decimal", "float") and operator == "/":
        first = f"CAST({first} AS real)"  # SQLite stores 10.00 as the integer 10
    return exact(context, f"({first} {operator} {second})", kind)


def exact(context: Context, text: str, kind: Type) -> Sql:
    """SQLite's decimals are floats. Rounded at each step, 0.1 + 0.2 equals 0.3."""
    if context.is_sqlite and kind.is_exact and 0 < kind.places <= MAX_FLOAT_PLACES:
        text = f"round({text}, {kind.places})"
    return Sql(text, kind)


def _with_time(context: Context, operator: str, left: Sql, right: Sql) -> Sql:
    if (operator == "+" and right.kind in MOMENTS) or (operator == "*" and left.kind != "interval"):
        left, right = right, left
    if left.kind == "text":
        left = as_moment(context, left)
    if right.kind == "text":
        is_span = operator == "+" or any(c.isalpha() for c in str(right.value)[-1:].strip("Zz"))
        is_span = is_span and right.is_constant and right.value != "now"
        right = cast(context, right, types.INTERVAL) if is_span else as_moment(context, right)
    match left.kind, operator, right.kind:
        case ("unknown", _, _) | (_, _, "unknown"):
            return constant(context, None)
        case "date" | "datetime", "-", "date" | "datetime":
            return dates.difference(context, left, right)
        case "date" | "datetime", "+" | "-", "interval":
            return dates.shift(context, left, right, 1 if operator == "+" else -1)
        case "date" | "datetime", "+" | "-", "integer":
            return dates.add_days(context, left, right, 1 if operator == "+" else -1)
        case "interval", "*", "integer" if left.is_constant and right.is_constant:
            return constant(context, left.value * right.value)
        case ("interval", "+" | "-", "interval") | (
            "interval",
            "*" | "/",
            "integer" | "decimal" | "float",
        ):
            if context.is_sqlite and any(getattr(s.value, "months", 0) for s in (left, right)):
                raise errors.not_allowed("Arithmetic on months", "Add each interval to the date.")
            return Sql(f"({left} {operator} {right})", types.INTERVAL)
    raise errors.invalid(f"There is no operation {left.kind} {operator} {right.kind}.")
