"""Comparisons, and what may be copied from them to the inside of a table's fence."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from mcp_tools.errors import ToolError
from mcp_tools.sql import errors
from mcp_tools.sql.compiler import operators
from mcp_tools.sql.compiler.casts import as_text
from mcp_tools.sql.compiler.constants import adapt, constant, from_json, parameter
from mcp_tools.sql.compiler.context import Sql
from mcp_tools.sql.compiler.names import Output
from mcp_tools.sql.compiler.nodes import is_call_of, only
from mcp_tools.sql.types import BOOLEAN

if TYPE_CHECKING:
    from mcp_tools.sql.compiler.expressions import Expressions

MAX_SIMPLE_PATTERN = 100
# Each operator, and the same with its sides exchanged.
OPERATORS: dict[type[exp.Expr], tuple[str, str]] = {
    exp.EQ: ("=", "="),
    exp.NEQ: ("<>", "<>"),
    exp.GT: (">", "<"),
    exp.GTE: (">=", "<="),
    exp.LT: ("<", ">"),
    exp.LTE: ("<=", ">="),
}


def compare(compiler: Expressions, node: exp.Expr) -> Sql:
    only(node, "this", "expression")
    if inner := _quantifier(node.expression):
        return _quantified(compiler, node, inner)
    left, [right] = _sides(compiler, node.this, [node.expression])
    if isinstance(node, exp.NullSafeEQ):
        operator = compiler.context.pick("IS", "IS NOT DISTINCT FROM")
    elif isinstance(node, exp.NullSafeNEQ):
        operator = compiler.context.pick("IS NOT", "IS DISTINCT FROM")
    else:
        operator, mirrored = OPERATORS[type(node)]
        _narrow(compiler, node, left, f"{operator} {right}", [right])
        _narrow(compiler, node, right, f"{mirrored} {left}", [left])
    return Sql(f"({left} {operator} {right})", BOOLEAN)


def between(compiler: Expressions, node: exp.Expr) -> Sql:
    only(node, "this", "low", "high")
    value, ends = _sides(compiler, node.this, [node.args["low"], node.args["high"]])
    test = f"BETWEEN {ends[0]} AND {ends[1]}"
    _narrow(compiler, node, value, test, ends)
    return Sql(f"({value} {test})", BOOLEAN)


def is_in(compiler: Expressions, node: exp.Expr) -> Sql:
    only(node, "this", "expressions", "query", "field")
    if query := node.args.get("query"):
        return _in_query(compiler, node.this, "IN", query)
    listed = node.args.get("field")
    if listed and not isinstance(listed, exp.Placeholder):
        raise errors.invalid("IN takes a list in brackets, a sub-query or a :parameter.")
    return _in_list(compiler, node, [listed] if listed else node.expressions)


def is_(compiler: Expressions, node: exp.Expr) -> Sql:
    only(node, "this", "expression", "negate")
    value, other = compiler.compile(node.this), node.expression
    if isinstance(other, exp.Null):
        test = f"{value} IS NULL"
    elif isinstance(other, exp.Boolean):
        test = f"{value} IS {'TRUE' if other.this else 'FALSE'}"
    else:
        value, [same] = _sides(compiler, node.this, [other])
        test = f"{value} {compiler.context.pick('IS', 'IS NOT DISTINCT FROM')} {same}"
    return _negated(node, Sql(f"({test})", BOOLEAN))


def like(compiler: Expressions, node: exp.Expr) -> Sql:
    escape = None
    if isinstance(node, exp.Escape):
        escape, node = compiler.compile(node.expression), node.this
    if not isinstance(node, exp.Like | exp.ILike):
        raise errors.not_allowed("ESCAPE without LIKE")
    only(node, "this", "expression", "negate")
    text, listed = compiler.compile(node.this), _quantifier(node.expression)
    patterns = listed.expressions if isinstance(listed, exp.Array) else [node.expression]
    tests = [_negated(node, _like(compiler, text, pattern, escape)).text for pattern in patterns]
    is_any = isinstance(node.expression, exp.Any)
    return Sql(f"({(' OR ' if is_any else ' AND ').join(tests) or not is_any})", BOOLEAN)


def _like(compiler: Expressions, text: Sql, node: exp.Expr, escape: Sql | None) -> Sql:
    pattern = _operand(compiler, node, as_text(compiler.context, text))
    # PostgreSQL finds a misplaced escape only when a row gets that far in the pattern.
    if escape or not _is_simple_pattern(pattern) or text.kind != "text":
        compiler.scope.may_fail()
    return operators.like(compiler.context, text, pattern, escape)


def matches(compiler: Expressions, node: exp.Expr) -> Sql:
    only(node, "this", "expression")
    if compiler.context.is_sqlite:
        # It would run in Python, where no time limit can stop it.
        raise errors.not_allowed("A regular expression", "Use LIKE.")
    text, pattern = (
        as_text(compiler.context, compiler.compile(n)) for n in (node.this, node.expression)
    )
    return Sql(f"({text} {'~*' if isinstance(node, exp.RegexpILike) else '~'} {pattern})", BOOLEAN)


def _is_simple_pattern(pattern: Sql) -> bool:
    text = pattern.value
    return isinstance(text, str) and len(text) <= MAX_SIMPLE_PATTERN and "\\" not in text


def _negated(node: exp.Expr, test: Sql) -> Sql:
    return Sql(f"(NOT {test})", BOOLEAN) if node.args.get("negate") else test


def _sides(compiler: Expressions, first: exp.Expr, rest: list[exp.Expr]) -> tuple[Sql, list[Sql]]:
    if len(rest) == 1 and _is_quoted_stranger(compiler, first):
        if _is_quoted_stranger(compiler, rest[0]):
            raise compiler.scope.unknown_column(first.name)
        right = compiler.compile(rest[0])
        return operators.comparable(compiler.scope, _operand(compiler, first, right), [right])
    left = compiler.compile(first)
    return operators.comparable(compiler.scope, left, [_operand(compiler, n, left) for n in rest])


def _operand(compiler: Expressions, node: exp.Expr, other: Sql) -> Sql:
    """A name in double quotes is text if it is no column's and a column could equal it."""
    if other.is_constant or not _is_quoted_stranger(compiler, node):
        return compiler.compile(node)
    try:
        return adapt(compiler.context, constant(compiler.context, node.name), other.type)
    except ToolError:
        raise compiler.scope.unknown_column(node.name) from None


def _is_quoted_stranger(compiler: Expressions, node: exp.Expr) -> bool:
    if not isinstance(node, exp.Column) or node.table or not node.this.args.get("quoted"):
        return False
    return compiler.scope.lookup(node) is None


def _in_list(compiler: Expressions, node: exp.Expr, items: list[exp.Expr]) -> Sql:
    context = compiler.context
    left, values = compiler.compile(node.this), []
    for item in items:
        given = parameter(context, item.name) if isinstance(item, exp.Placeholder) else None
        if isinstance(given, list):
            values += [from_json(context, each) for each in given]
        else:
            values.append(_operand(compiler, item, left))
    if not values:
        return constant(context, False)
    left, values = operators.comparable(compiler.scope, left, values)
    test = f"IN ({', '.join(map(str, values))})"
    _narrow(compiler, node, left, test, values)
    return Sql(f"({left} {test})", BOOLEAN)


def _in_query(compiler: Expressions, first: exp.Expr, operator: str, query: exp.Expr) -> Sql:
    nodes = first.expressions if isinstance(first, exp.Tuple) else [first]
    relation = compiler.subquery(query)
    if len(nodes) != len(relation.outputs):
        raise errors.invalid(f"The sub-query must have {len(nodes)} column(s).")
    values = [
        operators.comparable(compiler.scope, compiler.compile(node), [Sql("NULL", output.type)])[0]
        for node, output in zip(nodes, relation.outputs, strict=True)
    ]
    return Sql(f"(({', '.join(map(str, values))}) {operator} ({relation.text}))", BOOLEAN)


def _quantifier(node: exp.Expr) -> exp.Expr | None:
    """What is inside ANY(…) or ALL(…). The parser takes ALL before a list for a function."""
    if is_call_of("all", node) and node.expressions:
        inner: exp.Expr = node.expressions[0].unnest()
        return inner
    return node.this.unnest() if isinstance(node, exp.Any | exp.All) else None


def _quantified(compiler: Expressions, node: exp.Expr, inner: exp.Expr) -> Sql:
    is_any = isinstance(node.expression, exp.Any)
    operator = OPERATORS.get(type(node), ("",))[0]
    if (operator, is_any) not in (("=", True), ("<>", False)):
        raise errors.not_allowed("This use of ANY or ALL", "Compare with min() or max().")
    if isinstance(inner, exp.Query):
        found = _in_query(compiler, node.this, "IN", inner)
    else:
        items = inner.expressions if isinstance(inner, exp.Array) else [inner]
        # The list says nothing about rows that are not in it.
        found = _in_list(compiler, node if is_any else exp.In(this=node.this.copy()), items)
    return found if is_any else Sql(f"(NOT {found})", BOOLEAN)


def _narrow(compiler: Expressions, node: exp.Expr, column: Sql, test: str, rest: list[Sql]) -> None:
    """Repeat a filter inside the fence, where an index can serve it, if it cannot fail."""
    source, output, own = column.source, _stored(column), compiler.scope.sources
    if not (source and output and source in compiler.required.get(id(node), ())):
        return
    if compiler.context.is_sqlite and column.kind == "datetime":
        return  # the stored text is in another zone
    for other in rest:
        # A column of an enclosing query is a constant here.
        is_fixed = other.is_constant or (_stored(other) and other.source not in own)
        if not (
            is_fixed
            and (other.kind == column.kind or {other.kind, column.kind} == {"integer", "decimal"})
        ):
            return
    source.narrowings.append((output, test))


def _stored(sql: Sql) -> Output | None:
    output = sql.source.find(sql.name) if sql.source else None
    return output if output and output.is_stored else None
