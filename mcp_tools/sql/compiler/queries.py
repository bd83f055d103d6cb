"""Whole queries: WITH, set operations and VALUES around the SELECTs."""

from collections.abc import Callable
from dataclasses import replace

from sqlglot import exp

from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import money, opaque
from mcp_tools.sql.compiler.base import Compiler
from mcp_tools.sql.compiler.casts import alike, cast, mix_safely
from mcp_tools.sql.compiler.constants import constant
from mcp_tools.sql.compiler.context import Context, quote
from mcp_tools.sql.compiler.expressions import RULES
from mcp_tools.sql.compiler.nodes import only
from mcp_tools.sql.compiler.paging import MODIFIERS, paging, position
from mcp_tools.sql.compiler.scopes import Scope
from mcp_tools.sql.compiler.selects import Select
from mcp_tools.sql.compiler.sources import find_table, renamed
from mcp_tools.sql.compiler.values import VARIES, Output, Relation, Repetition, Sql
from mcp_tools.sql.compiler.windows import sort_key
from mcp_tools.sql.parsing import as_written

OnAnchor = Callable[[Relation], None] | None


def compile_statement(tree: exp.Expr, context: Context) -> Relation:
    relation = compile_query(tree, Scope(context, is_final=True))
    money.check_shown(relation.outputs)
    if any(output.type == types.ROW for output in relation.outputs):
        raise errors.not_allowed("A row in brackets", "Select each value by itself.")
    return relation


def compile_query(node: exp.Expr, scope: Scope, on_anchor: OnAnchor = None) -> Relation:
    prefix = _with(node.args["with_"], scope) if node.args.get("with_") else ""
    compiler = Compiler(scope, RULES, compile_query)
    if isinstance(node, exp.Select):
        relation = Select(compiler, node).compile()
    elif isinstance(node, exp.Union | exp.Intersect | exp.Except):
        relation = _sorted(compiler, node, _set_operation(node, scope, on_anchor))
    elif isinstance(node, exp.Subquery):
        only(node, "this", "alias", *MODIFIERS)
        is_final = scope.is_final and not _has_modifiers(node)
        relation = compile_query(node.this, Scope(scope.context, scope, is_final=is_final))
        if _has_modifiers(node):
            relation = _sorted(compiler, node, _enclosed(relation, scope))
    elif isinstance(node, exp.Values):
        relation = _values(compiler, node)
    else:
        raise errors.not_allowed(f"“{as_written(node)}”", "Only a SELECT can be run.")
    return replace(relation, text=prefix + relation.text)


def _with(node: exp.With, scope: Scope) -> str:
    only(node, "expressions", "recursive")
    definitions = [
        _define(cte, scope, bool(node.args.get("recursive"))) for cte in node.expressions
    ]
    return f"WITH RECURSIVE {', '.join(definitions)} "


def _define(cte: exp.CTE, scope: Scope, is_recursive: bool) -> str:
    only(cte, "this", "alias", "materialized")
    context, name = scope.context, cte.alias.lower()
    sql_name, nodes = context.cte_name(name), context.nodes
    outer = Scope(context, scope.parent, scope.ctes)

    def on_anchor(anchor: Relation) -> None:
        # Later rounds may have more decimal places than the first, and other values.
        outputs = [
            replace(o, type=replace(o.type, is_exact=o.type.kind != "decimal" and o.type.is_exact))
            for o in anchor.outputs
        ]
        outputs = [replace(output, value=VARIES, repetition=None) for output in outputs]
        scope.ctes[name] = renamed(Relation(sql_name, outputs), name, cte.alias_column_names)

    # As on SQLite, RECURSIVE may be left out where the name can mean nothing else.
    is_recursive |= not (find_table(context.tables, name) or scope.cte(name))
    is_recursive &= any(table.name.lower() == name for table in cte.this.find_all(exp.Table))
    # One that never ends for a certain row would tell of that row by its timeout.
    context.needs_fence |= is_recursive
    body = compile_query(cte.this, Scope(context, outer), on_anchor if is_recursive else None)
    named = replace(body, text=sql_name, weight=context.nodes - nodes)
    scope.ctes[name] = renamed(named, name, cte.alias_column_names)
    return f"{sql_name} AS ({body.text})"


def _set_operation(node: exp.SetOperation, scope: Scope, on_anchor: OnAnchor) -> Relation:
    only(node, "this", "expression", "distinct", *MODIFIERS)
    context = scope.context
    left = compile_query(node.this, Scope(context, scope), on_anchor)
    if on_anchor:
        on_anchor(left)
    right = compile_query(node.expression, Scope(context, scope))
    if len(left.outputs) != len(right.outputs):
        raise errors.invalid(f"Both sides of {node.key.upper()} must have as many columns.")
    first, second = _aligned(left, right, scope, is_anchor=bool(on_anchor))
    if on_anchor and [o.type.kind for o in first.outputs] != [o.type.kind for o in left.outputs]:
        on_anchor(first)  # what the later rounds read is not what they were compiled for
        right = compile_query(node.expression, Scope(context, scope))
        first, second = _aligned(first, right, scope, is_anchor=False)
    merges = node.args.get("distinct") or not isinstance(node, exp.Union)
    outputs = [_either(first, second, index, merges) for index in range(len(first.outputs))]
    if _has_modifiers(node.this) or type(node.this) not in (exp.Select, type(node)):
        first = _enclosed(first, scope)
    if _has_modifiers(node.expression) or not isinstance(node.expression, exp.Select):
        second = _enclosed(second, scope)
    is_distinct = bool(node.args.get("distinct"))
    text = f"{first.text} {node.key.upper()}{'' if is_distinct else ' ALL'} {second.text}"
    return Relation(text, outputs, lambda names: is_distinct and len(names) == len(outputs))


def _aligned(left: Relation, right: Relation, scope: Scope, is_anchor: bool) -> list[Relation]:
    """Both sides, with the help that their columns need in order to be one."""
    context = scope.context
    columns: list[list[Sql]] = []
    for pair in zip(left.outputs, right.outputs, strict=True):
        given = [_reference(context, output) for output in pair]
        values, kind = alike(context, given)
        if not mix_safely(context, values):
            scope.may_fail()
        # A null that comes from another set operation has become text to PostgreSQL.
        values = [constant(context, None) if value.kind == "null" else value for value in values]
        if is_anchor and not context.is_sqlite and kind.kind not in ("null", "unknown"):
            # PostgreSQL holds a recursive query to the type of its first row, length and all.
            if given[0].kind != kind.kind:
                values[0] = cast(context, values[0], kind)
            elif kind.kind in ("text", "decimal"):
                values[0] = cast(context, replace(values[0], type=types.UNKNOWN), kind)
        columns.append([replace(value, type=kind) for value in values])
    sides = []
    for side, values in zip((left, right), map(list, zip(*columns, strict=True)), strict=True):
        pairs = list(zip(side.outputs, values, strict=True))
        text = side.text
        if any(value.text != _reference(context, output).text for output, value in pairs):
            scope.may_fail()
            listed = ", ".join(f"{value} AS {output.sql_name}" for output, value in pairs)
            text = f"SELECT {listed} FROM ({text}) AS {context.alias('part')}"
        sides.append(Relation(text, [replace(output, type=value.type) for output, value in pairs]))
    return sides


def _reference(context: Context, output: Output) -> Sql:
    """A text or a null is written anew, since in a sub-query PostgreSQL would make it text."""
    if output.value is None or isinstance(output.value, str):
        return constant(context, output.value)
    return Sql(output.sql_name, output.type, output=output)


def _either(left: Relation, right: Relation, index: int, merges: bool) -> Output:
    """A column of a set operation."""
    first, second = left.outputs[index], right.outputs[index]
    filled = [output for output in (first, second) if output.value is not None]
    origins = [output.opaque for output in filled]
    for origin in filter(None, origins):
        is_mixed = len(filled) == 2 and not opaque.are_stored_alike(*origins)
        if (merges and not opaque.is_comparable(origin)) or (
            is_mixed and origin.column.is_converted
        ):
            raise opaque.refusal(origin)
    currency = first.currency or second.currency
    names = {b.sql_name: a.sql_name for a, b in zip(left.outputs, right.outputs, strict=True)}
    if first.currency and second.currency:
        # The currency is known if it is the same constant, or is in the same column, on both sides.
        if names.get(second.currency.key, second.currency.key) != first.currency.key:
            currency = replace(first.currency, key="")
    elif currency and not first.currency:
        currency = replace(currency, key=names.get(currency.key, currency.key))
    repetition = None if merges else first.repetition or second.repetition
    return Output(
        first.name,
        first.sql_name,
        first.type,
        first.label,
        origin=first.origin if first.origin == second.origin else None,
        opaque=first.opaque or second.opaque,
        currency=currency,
        repetition=repetition and Repetition(repetition.join),
        weight=first.weight + second.weight,
    )


def _sorted(compiler: Compiler, node: exp.Expr, relation: Relation) -> Relation:
    """ORDER BY and LIMIT after a set operation, where only the result's columns can be named."""
    keys, names = [], [output.name.lower() for output in relation.outputs]
    labels = [output.label.lower() for output in relation.outputs]
    for key in node.args["order"].expressions if node.args.get("order") else ():
        name = (key.this.name if isinstance(key.this, exp.Column) else as_written(key.this)).lower()
        if isinstance(key.this, exp.Literal):
            index = position(compiler, key.this, len(names))
        elif name in (*names, *labels):
            index = [*names, *labels].index(name) % len(names)
        else:
            raise errors.invalid(
                f"ORDER BY can only name these here: {', '.join(labels)}. "
                "To sort by anything else, select from this as a sub-query."
            )
        output = relation.outputs[index]
        if output.opaque and not opaque.is_comparable(output.opaque):
            raise opaque.refusal(output.opaque)
        keys.append(str(sort_key(compiler.scope, key, Sql(str(index + 1), output.type))))
    order = f" ORDER BY {', '.join(keys)}" if keys else ""
    limits, at_most_one = paging(compiler, node)
    return replace(relation, text=relation.text + order + limits, has_one_row=at_most_one)


def _values(compiler: Compiler, node: exp.Values) -> Relation:
    only(node, "expressions", "alias")
    rows = [[compiler.compile(cell) for cell in row.expressions] for row in node.expressions]
    if len({len(row) for row in rows}) != 1 or not rows[0]:
        raise errors.invalid("Every row of VALUES must have as many values.")
    columns = [alike(compiler.context, cells) for cells in zip(*rows, strict=True)]
    if not all(mix_safely(compiler.context, cells) for cells, _kind in columns):
        compiler.scope.may_fail()
    lines = zip(*(cells for cells, _kind in columns), strict=True)
    plus = compiler.context.pick("+", "")  # or SQLite names a column after the one that it holds
    cells = [[f"{plus if cell.source else ''}{cell}" for cell in line] for line in lines]
    text = ", ".join(f"({', '.join(line)})" for line in cells)
    outputs = []
    for index, (_cells, kind) in enumerate(columns):
        name, currency = f"column{index + 1}", money.shared_currency([row[index] for row in rows])
        outputs.append(Output(name, quote(name), kind, name, currency=currency))
    return Relation(f"VALUES {text}", outputs)


def _has_modifiers(node: exp.Expr) -> bool:
    return any(map(node.args.get, MODIFIERS))


def _enclosed(relation: Relation, scope: Scope) -> Relation:
    text = f"SELECT * FROM ({relation.text}) AS {scope.context.alias('part')}"
    return replace(relation, text=text)
