"""Function calls, with their DISTINCT, ORDER BY, FILTER and OVER."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from mcp_tools.errors import ToolError, suggest
from mcp_tools.sql import errors, hints, types
from mcp_tools.sql.compiler import dates
from mcp_tools.sql.compiler.aggregates import ARITY, HARMLESS, Aggregate, SortKey
from mcp_tools.sql.compiler.context import Sql
from mcp_tools.sql.compiler.functions import FUNCTIONS, cannot_fail
from mcp_tools.sql.compiler.nodes import as_written, is_call_of, only, refused

if TYPE_CHECKING:
    from mcp_tools.sql.compiler.expressions import Expressions

_FRAME_WORDS = {
    *("ROWS", "RANGE", "GROUPS", "UNBOUNDED", "CURRENT ROW", "PRECEDING", "FOLLOWING"),
    *("NO OTHERS", "GROUP", "TIES"),
}


def call(compiler: Expressions, node: exp.Expr) -> Sql:
    if id(node) in compiler.series:
        return compiler.series[id(node)]
    window = condition = None
    if isinstance(node, exp.Window):
        window, node = node, node.this
    if isinstance(node, exp.Filter):
        only(node, "this", "expression")
        condition, node = node.expression.this, node.this
    name, arguments = _name_and_arguments(node)
    if name in ("min", "max") and len(arguments) > 1:
        name = "least" if name == "min" else "greatest"
    if name in ARITY:
        return _aggregate(compiler, name, arguments, condition, window)
    if name == "generate_series":
        raise errors.not_allowed("generate_series", "Put it in the FROM clause.")
    if name not in FUNCTIONS:
        hint = hints.instead_of(name) or suggest(name, [*FUNCTIONS, *ARITY], cutoff=0.75).strip()
        message = f"The function {name[:100]} is not available. {hint}"
        raise ToolError(message.strip(), "unknown_function")
    if window or condition:
        raise errors.invalid(f"{name} is not an aggregate, so it takes neither OVER nor FILTER.")
    return apply(compiler, name, arguments)


def apply(compiler: Expressions, name: str, arguments: list[exp.Expr]) -> Sql:
    function = FUNCTIONS[name]
    _check_count(name, len(arguments), function.least, function.most)
    if name == "date_part" and is_call_of("age", arguments[1]):
        return _part_of_age(compiler, arguments[0].name, arguments[1].expressions)
    values = [compiler.compile(argument) for argument in arguments]
    result = function.build(compiler.context, *values)
    if not (result.is_constant or cannot_fail(name, values)):
        compiler.scope.may_fail()
    return result


def extract(compiler: Expressions, node: exp.Extract) -> Sql:
    return apply(compiler, "date_part", [exp.Literal.string(node.name), node.expression])


def _part_of_age(compiler: Expressions, part: str, moments: list[exp.Expr]) -> Sql:
    _check_count("age", len(moments), 1, 2)
    compiler.scope.may_fail()
    return dates.part_of_age(compiler.context, part, list(map(compiler.compile, moments)))


def sort_key(node: exp.Expr, value: Sql, text: str = "") -> SortKey:
    """Null counts as the smallest value on both databases, unless the query says otherwise."""
    only(node, "this", "desc", "nulls_first")
    output = (
        value.source.find(value.name) if value.source and not value.source.is_optional else None
    )
    is_required = bool(
        output and output.column and output.is_stored and not output.column.field.null
    )
    descending, nulls_first = (bool(node.args.get(part)) for part in ("desc", "nulls_first"))
    return SortKey(text or value.text, descending, nulls_first, may_be_null=not is_required)


def _name_and_arguments(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    if isinstance(node, exp.Anonymous):
        only(node, "this", "expressions")
        return node.name.lower(), list(node.expressions)
    if isinstance(node, exp.GroupConcat):
        return "string_agg", [part for part in (node.this, node.args.get("separator")) if part]
    if isinstance(node, exp.WithinGroup):
        name, arguments = _name_and_arguments(node.this)
        keys = node.expression.expressions
        if name.startswith("percentile_") and len(keys) == 1 and not keys[0].args.get("desc"):
            return name, [*arguments, keys[0].this]
        hint = hints.instead_of(name) or "It takes a percentile of one value, in ascending order."
        raise errors.not_allowed("This use of WITHIN GROUP", hint)
    raise refused(node)


def _aggregate(
    compiler: Expressions,
    name: str,
    arguments: list[exp.Expr],
    condition: exp.Expr | None,
    window: exp.Window | None,
) -> Sql:
    scope = compiler.scope
    keys, is_distinct = [], False
    if arguments and isinstance(arguments[0], exp.Order) and name == "string_agg":
        keys, arguments = arguments[0].expressions, [arguments[0].this, *arguments[1:]]
    if arguments and isinstance(arguments[0], exp.Distinct):
        only(arguments[0], "expressions")
        is_distinct, arguments = True, [*arguments[0].expressions, *arguments[1:]]
    counts_rows = name == "count" and all(isinstance(each, exp.Star) for each in arguments)
    if not counts_rows:
        _check_count(name, len(arguments), *ARITY[name])

    bare, was_late = len(scope.bare), scope.is_late
    scope.is_late = was_late or scope.is_outermost
    values = [Sql("*", types.UNKNOWN)] if counts_rows else list(map(compiler.compile, arguments))
    order = [sort_key(key, compiler.compile(key.this)) for key in keys]
    kept = compiler.compile(condition).text if condition else ""
    if name not in HARMLESS and not (name in ("sum", "avg") and values[0].kind == "decimal"):
        scope.may_fail()
    scope.is_late = was_late
    over = f" OVER ({_window(compiler, window)})" if window else ""
    if not window:
        del scope.bare[bare:]
        scope.aggregates.add(name)
    return Aggregate(compiler.context, name, values, is_distinct, order, kept, over).compile()


def _window(compiler: Expressions, window: exp.Expr) -> str:
    only(window, "this", "partition_by", "order", "spec", "alias", "over")
    parts = {name: part for name, part in window.args.items() if part}
    if base := parts.get("alias"):
        named = compiler.scope.windows.get(base.name.lower())
        if named is None or named.args.get("alias"):
            raise errors.invalid(f"Define the window “{base.name[:100]}” in full, under WINDOW.")
        parts = {**named.args, **parts}
    clauses = []
    if partition := parts.get("partition_by"):
        clauses.append(f"PARTITION BY {compiler.listing(partition)}")
    if order := parts.get("order"):
        keys = [sort_key(key, compiler.compile(key.this)) for key in order.expressions]
        clauses.append(f"ORDER BY {', '.join(map(str, keys))}")
    if frame := parts.get("spec"):
        compiler.scope.may_fail()
        clauses.append(_frame(compiler, frame))
    return " ".join(clauses)


def _frame(compiler: Expressions, frame: exp.Expr) -> str:
    only(frame, "kind", "start", "start_side", "end", "end_side", "exclude")

    def spell(*names: str) -> str:
        words = []
        for part in filter(None, map(frame.args.get, names)):
            word = part.name if isinstance(part, exp.Var) else part
            if isinstance(word, str) and word.upper() in _FRAME_WORDS:
                words.append(word.upper())
            elif isinstance(word, exp.Literal | exp.Placeholder):
                words.append(str(compiler.whole_number(word)))
            else:
                raise errors.not_allowed(f"“{as_written(frame)}”", "Count the frame in rows.")
        return " ".join(words)

    end = spell("end", "end_side") or "CURRENT ROW"
    exclude = f" EXCLUDE {spell('exclude')}" if frame.args.get("exclude") else ""
    return f"{spell('kind')} BETWEEN {spell('start', 'start_side')} AND {end}{exclude}"


def _check_count(name: str, count: int, least: int, most: int) -> None:
    if not least <= count <= most:
        expected = str(least) if least == most else f"from {least} to {most}"
        raise errors.invalid(f"{name} takes {expected} argument(s), not {count}.")
