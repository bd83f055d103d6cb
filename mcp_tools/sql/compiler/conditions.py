"""Comparisons, what they say about the rows, and what may be copied from them into a fence."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from mcp_tools.errors import ToolError
from mcp_tools.sql import errors
from mcp_tools.sql.compiler import opaque, operators
from mcp_tools.sql.compiler.base import Compiler
from mcp_tools.sql.compiler.casts import as_text, mix_safely
from mcp_tools.sql.compiler.constants import constant, from_json, parameter
from mcp_tools.sql.compiler.files import is_from_file, note_equality
from mcp_tools.sql.compiler.nodes import is_call_of, only
from mcp_tools.sql.compiler.values import ANYTHING, Lineage, Sql
from mcp_tools.sql.types import BOOLEAN, MOMENTS
from mcp_tools.tables.stored_values import Compared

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
_ALIKE = ({"integer", "decimal"}, set(MOMENTS))


def condition(text: str, *, is_safe: bool = True) -> Sql:
    return Sql(f"({text})", BOOLEAN, is_safe=is_safe)


def compare(compiler: Compiler, node: exp.Expr) -> Sql:
    only(node, "this", "expression")
    if inner := _quantifier(node.expression):
        return _quantified(compiler, node, inner)
    left, [right] = _sides(compiler, node.this, [node.expression])
    if isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ):
        return _same(compiler, left, right, isinstance(node, exp.NullSafeEQ))
    operator, mirrored = OPERATORS[type(node)]
    if operator not in ("=", "<>"):
        _require_order(compiler, left, right)
    _narrow(compiler, node, left, f"{operator} {right}", [right])
    _narrow(compiler, node, right, f"{mirrored} {left}", [left])
    result = condition(f"{left} {operator} {right}")
    if operator in ("=", "<>"):
        _note_texts(compiler, left, [right])
        _note_texts(compiler, right, [left])
    return _equality(compiler, node, result, left, right) if operator == "=" else result


def between(compiler: Compiler, node: exp.Expr) -> Sql:
    only(node, "this", "low", "high", "symmetric")
    value, (low, high) = _sides(compiler, node.this, [node.args["low"], node.args["high"]])
    _require_order(compiler, value, low, high)
    if node.args.get("symmetric"):
        compiler.context.require_postgresql("BETWEEN SYMMETRIC")
    test = f"BETWEEN {'SYMMETRIC ' if node.args.get('symmetric') else ''}{low} AND {high}"
    _narrow(compiler, node, value, test, [low, high])
    return condition(f"{value} {test}")


def is_in(compiler: Compiler, node: exp.Expr) -> Sql:
    only(node, "this", "expressions", "query", "field")
    if query := node.args.get("query"):
        if isinstance(query.this, exp.Subquery):  # SQLite would take only its first row
            compiler.context.require_postgresql("a second pair of brackets after IN")
        return _in_query(compiler, node.this, "IN", query)
    listed = node.args.get("field")
    if listed and not isinstance(listed, exp.Placeholder):
        raise errors.invalid("IN takes a list in brackets, a sub-query or a :parameter.")
    return _in_list(compiler, node, [listed] if listed else node.expressions)


def is_(compiler: Compiler, node: exp.Expr) -> Sql:
    only(node, "this", "expression", "negate")
    other, word = node.expression, "IS NOT" if node.args.get("negate") else "IS"
    if isinstance(other, exp.Null):
        return condition(f"{compiler.as_is(node.this)} {word} NULL")
    if isinstance(other, exp.Boolean):
        return condition(f"{compiler.compile(node.this)} {word} {str(other.this).upper()}")
    value, [same] = _sides(compiler, node.this, [other])
    return _same(compiler, value, same, word == "IS")


def like(compiler: Compiler, node: exp.Expr) -> Sql:
    escape = None
    if isinstance(node, exp.Escape):
        escape, node = compiler.compile(node.expression), node.this
    if not isinstance(node, exp.Like | exp.ILike):
        raise errors.not_allowed("ESCAPE without LIKE")
    only(node, "this", "expression", "negate")
    text, listed = compiler.compile(node.this), _quantifier(node.expression)
    if listed is None:
        return _like(compiler, node, text, node.expression, escape)
    word = _quantifier_word(node.expression)
    if isinstance(listed, exp.Array):
        tests = [_like(compiler, node, text, each, escape).text for each in listed.expressions]
        joined = f" {'OR' if word == 'ANY' else 'AND'} ".join(tests)
        return condition(joined or str(word == "ALL"), is_safe=False)
    compiler.context.require_postgresql(f"LIKE {word}", "Join the patterns with OR.")
    operator = f"{'NOT ' if node.args.get('negate') else ''}{node.key.upper()}"
    return _against_all(compiler, text, f"{operator} {word}", listed)


def _like(
    compiler: Compiler, node: exp.Expr, text: Sql, given: exp.Expr, escape: Sql | None
) -> Sql:
    context, operator = compiler.context, node.key.upper()
    pattern = as_text(context, _operand(compiler, given, text))
    if operator == "LIKE" and not context.is_sqlite:
        _note_texts(compiler, text, [pattern], is_pattern=True)
    # PostgreSQL finds a misplaced escape only when a row gets that far in the pattern.
    words = pattern.value
    is_safe = isinstance(words, str) and len(words) <= MAX_SIMPLE_PATTERN and "\\" not in words
    is_safe &= escape is None
    sides = [as_text(context, text).text, pattern.text]
    if context.is_sqlite:
        # SQLite has no escape of its own, and a parameter's must mean the same on both databases.
        if operator == "ILIKE" or given.find(exp.Placeholder):
            escape = escape or constant(context, "\\")
        if operator == "ILIKE" and not (isinstance(words, str) and words.isascii()):
            sides = [f"copilot_lower({side})" for side in sides]  # its LIKE folds ASCII only
        operator = "LIKE"
    operator = f"NOT {operator}" if node.args.get("negate") else operator
    test = f"{sides[0]} {operator} {sides[1]}{f' ESCAPE {escape}' if escape else ''}"
    return condition(test, is_safe=is_safe)


def _require_order(compiler: Compiler, *sides: Sql) -> None:
    """SQLite's JSON is text, in which 9 comes after 10."""
    if compiler.context.is_sqlite and any(side.kind == "json" for side in sides):
        raise errors.invalid("JSON has no order. Compare a value from ->> instead.")


def _same(compiler: Compiler, left: Sql, right: Sql, is_same: bool) -> Sql:
    words = ("IS", "IS NOT DISTINCT FROM") if is_same else ("IS NOT", "IS DISTINCT FROM")
    return condition(f"{left} {compiler.context.pick(*words)} {right}")


def _sides(compiler: Compiler, first: exp.Expr, rest: list[exp.Expr]) -> tuple[Sql, list[Sql]]:
    if len(rest) == 1 and _is_quoted_stranger(compiler, first):
        if _is_quoted_stranger(compiler, rest[0]):
            raise compiler.scope.unknown_column(first.name)
        right = compiler.as_is(rest[0])
        return _comparable(compiler, _operand(compiler, first, right), [right])
    left = compiler.as_is(first)
    others = [
        _operand(compiler, node, left)
        if _is_quoted_stranger(compiler, node)
        else compiler.as_is(node)
        for node in rest
    ]
    return _comparable(compiler, left, others)


def _comparable(compiler: Compiler, left: Sql, others: list[Sql]) -> tuple[Sql, list[Sql]]:
    for other in others:
        origins = left.lineage.opaque, other.lineage.opaque
        if opaque.are_stored_alike(*origins):
            opaque.require_comparable(left)
        # A mask leaves an empty text empty, so that much can be asked of it.
        elif not any(
            opaque.is_mask(a) and b.value == "" for a, b in [(left, other), (other, left)]
        ):
            opaque.require_value(left)
            opaque.require_value(other)
    return operators.comparable(compiler.scope, left, others)


def _operand(compiler: Compiler, node: exp.Expr, other: Sql) -> Sql:
    """A name in double quotes is text if it is no column's and a text column could equal it."""
    if other.is_constant or other.kind not in ("text", *MOMENTS):
        return compiler.compile(node)
    if not _is_quoted_stranger(compiler, node):
        return compiler.compile(node)
    text = constant(compiler.context, node.name)
    try:
        return operators.comparable(compiler.scope, other, [text])[1][0]
    except ToolError:
        raise compiler.scope.unknown_column(node.name) from None


def _is_quoted_stranger(compiler: Compiler, node: exp.Expr) -> bool:
    if not isinstance(node, exp.Column) or node.table or not node.this.args.get("quoted"):
        return False
    return compiler.scope.lookup(node) is None


def _in_list(compiler: Compiler, node: exp.Expr, items: Sequence[exp.Expr]) -> Sql:
    context = compiler.context
    left, values = compiler.as_is(node.this), []
    for item in items:
        given = parameter(context, item.name) if isinstance(item, exp.Placeholder) else None
        if isinstance(given, list):
            values += [from_json(context, each) for each in given]
        else:
            values.append(_operand(compiler, item, left))
    if not values:
        return constant(context, False)
    left, values = _comparable(compiler, left, values)
    test = f"IN ({', '.join(map(str, values))})"
    _narrow(compiler, node, left, test, values)
    _note_texts(compiler, left, values)
    result = condition(f"{left} {test}", is_safe=mix_safely(context, values))
    return _equality(compiler, node, result, left, values[0]) if len(values) == 1 else result


def _in_query(compiler: Compiler, first: exp.Expr, operator: str, query: exp.Expr) -> Sql:
    nodes = first.expressions if isinstance(first, exp.Tuple) else [first]
    relation = compiler.subquery(query)
    if len(nodes) != len(relation.outputs):
        raise errors.invalid(f"The sub-query must have {len(nodes)} column(s).")
    values, selected = [], []
    for node, output in zip(nodes, relation.outputs, strict=True):
        column = Sql("", output.type, lineage=relation.lineage_of(output))
        if output.file_column:
            column = replace(column, text=output.sql_name, output=output)
        given = compiler.as_is(node)
        compiler.scope.note_meeting(Lineage.of([given, column]))
        value, [helped] = _comparable(compiler, given, [column])
        # Only a file's codes are helped inside the sub-query, since that cannot fail.
        is_code = is_from_file(column, "integer") and given.kind == "text"
        if helped.text != column.text and not is_code:
            raise errors.invalid(f"A {value.kind} cannot be compared with a {column.kind}.")
        values.append(value)
        selected.append(helped.text or output.sql_name)
    rows = relation.text
    if selected != [output.sql_name for output in relation.outputs]:
        rows = f"SELECT {', '.join(selected)} FROM ({rows}) AS {compiler.context.alias('part')}"
    text = f"({', '.join(map(str, values))}) {operator} ({rows})"
    return condition(text).traced(Lineage(frozenset([ANYTHING])))


def _quantifier(node: exp.Expr) -> exp.Expr | None:
    """What is inside ANY(…) or ALL(…). The parser takes ALL before a list for a function."""
    if isinstance(node, exp.Any | exp.All):
        inner: exp.Expr = node.this.unnest()
        return inner
    is_call = is_call_of("all", node) or is_call_of("some", node)
    return node.expressions[0].unnest() if is_call and len(node.expressions) == 1 else None


def _quantifier_word(node: exp.Expr) -> str:
    return "ALL" if isinstance(node, exp.All) or is_call_of("all", node) else "ANY"


def _quantified(compiler: Compiler, node: exp.Expr, inner: exp.Expr) -> Sql:
    if type(node) not in OPERATORS:
        raise errors.not_allowed("This use of ANY or ALL")
    operator = f"{OPERATORS[type(node)][0]} {_quantifier_word(node.expression)}"
    is_list = isinstance(inner, exp.Array) and not any(
        isinstance(item, exp.Query | exp.Array) for item in inner.expressions
    )
    is_list |= isinstance(inner, exp.Placeholder) and isinstance(
        parameter(compiler.context, inner.name), list
    )
    if operator in ("= ANY", "<> ALL") and (is_list or isinstance(inner, exp.Query)):
        if isinstance(inner, exp.Query):
            found = _in_query(compiler, node.this, "IN", inner)
        else:
            # NOT IN says nothing about the rows, so it gets a node that is no filter's.
            test = node if operator == "= ANY" else exp.In(this=node.this.copy())
            items = inner.expressions if isinstance(inner, exp.Array) else [inner]
            found = _in_list(compiler, test, items)
        return found if operator == "= ANY" else condition(f"NOT {found}")
    compiler.context.require_postgresql(operator, "Use IN, or compare with min() or max().")
    if isinstance(inner, exp.Query):
        return _in_query(compiler, node.this, operator, inner)
    return _against_all(compiler, compiler.compile(node.this), operator, inner)


def _against_all(compiler: Compiler, value: Sql, operator: str, listed: exp.Expr) -> Sql:
    array = compiler.compile(listed)
    if isinstance(array.value, str) and operator in ("= ANY", "<> ALL"):
        items = array.value.strip("{}").split(",")
        _note_texts(compiler, value, [Sql("", array.type, item.strip(' "')) for item in items])
    return condition(f"{value} {operator} ({array})", is_safe=False)


def _equality(compiler: Compiler, node: exp.Expr, result: Sql, left: Sql, right: Sql) -> Sql:
    operands = compiler.operands
    note_equality(compiler.context, left, right)
    # Help may have wrapped a side, which then has no lineage of its own.
    is_traced = all(side.is_constant or side in operands for side in (left, right))
    if id(node) in compiler.required and is_traced:
        compiler.scope.facts.equate(left, right, compiler.optional)
        for near, far in ((left, right), (right, left)):
            if near.source in compiler.required[id(node)] and near.source and near.output:
                near.source.ties.append((near.output, far))
    pins = {(a.key, b.key) for a, b in [(left, right), (right, left)] if b.is_constant}
    lineage = Lineage.of(operands)
    compiler.scope.note_meeting(lineage)
    return result.traced(Lineage(lineage.reads), pins=frozenset(pins))


def _note_texts(
    compiler: Compiler, column: Sql, values: Sequence[Sql], *, is_pattern: bool = False
) -> None:
    origin = column.output.origin if column.output else None
    if origin and column.kind == "text" and not column.lineage.opaque:
        texts = [value.value for value in values if isinstance(value.value, str)]
        compiler.context.compared += [
            Compared(origin.table, origin.column, text, is_pattern) for text in texts
        ]


def _narrow(compiler: Compiler, node: exp.Expr, column: Sql, test: str, rest: list[Sql]) -> None:
    """Repeat a filter inside the fence, where an index can serve it, if it cannot fail."""
    scope, source, output = compiler.scope, column.source, column.output
    if not (source and output and column.is_stored):
        return
    if source not in compiler.required.get(id(node), ()):
        return
    if compiler.context.is_sqlite and column.kind == "datetime":
        return  # the stored text is in another zone
    for other in rest:
        kinds = {other.kind, column.kind}
        is_alike = len(kinds) == 1 or kinds in _ALIKE or isinstance(other.value, str)
        # A column of an enclosing query is a constant here.
        is_outer = other.is_stored and other.source not in scope.sources
        is_fixed = other.is_constant or (other.is_fixed and other in compiler.operands)
        if not (is_alike and (is_fixed or is_outer)):
            return
    if any(other.source for other in rest):
        scope.is_correlated = True
        source.probes.append((output, test))
    else:
        source.narrowings.append((output, test))
