"""Whole queries: WITH, set operations and VALUES around the SELECTs."""

from collections.abc import Callable
from dataclasses import replace

from sqlglot import exp

from mcp_tools.sql import errors
from mcp_tools.sql.compiler.calls import sort_key
from mcp_tools.sql.compiler.casts import alike, cast, widened
from mcp_tools.sql.compiler.context import Context, Sql, quote
from mcp_tools.sql.compiler.expressions import Expressions
from mcp_tools.sql.compiler.names import Output, Relation, Scope
from mcp_tools.sql.compiler.nodes import as_written, only
from mcp_tools.sql.compiler.selects import MODIFIERS, Select, paging, position
from mcp_tools.sql.compiler.sources import find_table, renamed
from mcp_tools.sql.types import TEXT, Type, common_type


def compile_statement(tree: exp.Expr, context: Context) -> Relation:
    return _query(tree, Scope(context, is_outermost=isinstance(tree, exp.Select)))


def compile_query(node: exp.Expr, parent: Scope) -> Relation:
    return _query(node, Scope(parent.context, parent))


def _query(
    node: exp.Expr, scope: Scope, on_anchor: Callable[[Relation], None] | None = None
) -> Relation:
    prefix = _with(node.args["with_"], scope) if node.args.get("with_") else ""
    compiler = Expressions(scope, compile_query)
    if isinstance(node, exp.Select):
        relation = Select(compiler, node).compile()
    elif isinstance(node, exp.Union | exp.Intersect | exp.Except):
        relation = _sorted(compiler, node, _set_operation(node, scope, on_anchor))
    elif isinstance(node, exp.Subquery):
        only(node, "this", "alias", *MODIFIERS)
        relation = compile_query(node.this, scope)
        if _has_modifiers(node):
            relation = _sorted(compiler, node, _enclosed(relation, scope))
    elif isinstance(node, exp.Values):
        relation = _values(compiler, node)
    else:
        raise errors.not_allowed(f"“{as_written(node)}”", "Only a SELECT can be run.")
    return Relation(prefix + relation.text, relation.outputs)


def _with(node: exp.With, scope: Scope) -> str:
    only(node, "expressions", "recursive")
    definitions = [
        _define(cte, scope, bool(node.args.get("recursive"))) for cte in node.expressions
    ]
    return f"WITH RECURSIVE {', '.join(definitions)} "


def _define(cte: exp.CTE, scope: Scope, is_recursive: bool) -> str:
    only(cte, "this", "alias", "materialized")
    name = cte.alias.lower()
    sql_name = scope.context.cte_name(name)
    outer = Scope(scope.context, scope.parent, scope.ctes)

    def on_anchor(anchor: Relation) -> None:
        # Later rounds may have more decimal places than the first.
        outputs = [replace(o, type=replace(o.type, is_exact=False)) for o in anchor.outputs]
        scope.ctes[name] = Relation(sql_name, renamed(outputs, cte))

    # As on SQLite, RECURSIVE may be left out where the name can mean nothing else.
    is_recursive |= not (find_table(scope.context.tables, name) or scope.cte(name))
    is_recursive &= any(table.name.lower() == name for table in cte.this.find_all(exp.Table))
    # One that never ends for a certain row would tell of that row by its timeout.
    scope.context.needs_fence |= is_recursive
    body = _query(cte.this, Scope(scope.context, outer), on_anchor if is_recursive else None)
    scope.ctes[name] = Relation(sql_name, renamed(body.outputs, cte))
    return f"{sql_name} AS ({body.text})"


def _set_operation(
    node: exp.SetOperation, scope: Scope, on_anchor: Callable[[Relation], None] | None
) -> Relation:
    only(node, "this", "expression", "distinct", *MODIFIERS)
    left = _query(node.this, Scope(scope.context, scope), on_anchor)
    if on_anchor:
        on_anchor(left)
    right = compile_query(node.expression, scope)
    if len(left.outputs) != len(right.outputs):
        raise errors.invalid(f"Both sides of {node.key.upper()} must have as many columns.")
    kinds = [_column_type(*pair) for pair in zip(left.outputs, right.outputs, strict=True)]
    if on_anchor:
        was_narrower = _kinds_differ(left, kinds)
        left = _converted(left, kinds, scope, widen=True)
        if was_narrower:  # what the later rounds read is not what they were compiled for
            on_anchor(left)
            right = compile_query(node.expression, scope)
    left, right = _converted(left, kinds, scope), _converted(right, kinds, scope)
    # The databases disagree on whether INTERSECT binds more tightly.
    if _has_modifiers(node.this) or type(node.this) not in (exp.Select, type(node)):
        left = _enclosed(left, scope)
    if _has_modifiers(node.expression) or not isinstance(node.expression, exp.Select):
        right = _enclosed(right, scope)
    operator = node.key.upper() + ("" if node.args.get("distinct") else " ALL")
    return Relation(f"{left.text} {operator} {right.text}", left.outputs)


def _column_type(first: Output, second: Output) -> Type:
    kind = common_type([first.type, second.type])
    has_text = "text" in (first.type.kind, second.type.kind)
    return TEXT if kind.kind == "unknown" and has_text else kind


def _kinds_differ(side: Relation, kinds: list[Type]) -> bool:
    return [output.type.kind for output in side.outputs] != [kind.kind for kind in kinds]


def _converted(side: Relation, kinds: list[Type], scope: Scope, *, widen: bool = False) -> Relation:
    """One side of a set operation, with the columns' common types. SQLite takes any mix."""
    context = scope.context
    outputs = [replace(o, type=kind) for o, kind in zip(side.outputs, kinds, strict=True)]
    if context.is_sqlite or not (widen or _kinds_differ(side, kinds)):
        return Relation(side.text, outputs)
    scope.may_fail()
    columns = []
    for output, kind in zip(side.outputs, kinds, strict=True):
        value = Sql(output.sql_name, output.type)
        if kind.kind != "unknown":
            value = widened(context, cast(context, value, replace(kind, is_exact=False)))
        columns.append(f"{value} AS {output.sql_name}")
    text = f"SELECT {', '.join(columns)} FROM ({side.text}) AS {context.alias('part')}"
    return Relation(text, outputs)


def _sorted(compiler: Expressions, node: exp.Expr, relation: Relation) -> Relation:
    """ORDER BY and LIMIT after a set operation, where only the result's columns can be named."""
    keys, names = [], [output.name.lower() for output in relation.outputs]
    for key in node.args["order"].expressions if node.args.get("order") else ():
        name = key.this.name if isinstance(key.this, exp.Column) else as_written(key.this)
        if isinstance(key.this, exp.Literal):
            index = position(compiler, key.this, len(names))
        elif name.lower() in names:
            index = names.index(name.lower())
        else:
            raise errors.invalid(
                f"ORDER BY can only name these here: {', '.join(names)}. "
                "To sort by anything else, select from this as a sub-query."
            )
        keys.append(str(sort_key(key, Sql(str(index + 1), relation.outputs[index].type))))
    order = f" ORDER BY {', '.join(keys)}" if keys else ""
    return Relation(relation.text + order + paging(compiler, node), relation.outputs)


def _values(compiler: Expressions, node: exp.Values) -> Relation:
    only(node, "expressions", "alias")
    rows = [[compiler.compile(cell) for cell in row.expressions] for row in node.expressions]
    if len({len(row) for row in rows}) != 1 or not rows[0]:
        raise errors.invalid("Every row of VALUES must have as many values.")
    columns = [alike(compiler.context, cells) for cells in zip(*rows, strict=True)]
    lines = zip(*(cells for cells, _kind in columns), strict=True)
    text = ", ".join(f"({', '.join(map(str, line))})" for line in lines)
    outputs = [
        Output(f"column{number}", quote(f"column{number}"), kind)
        for number, (_cells, kind) in enumerate(columns, 1)
    ]
    return Relation(f"VALUES {text}", outputs)


def _has_modifiers(node: exp.Expr) -> bool:
    return any(map(node.args.get, MODIFIERS))


def _enclosed(relation: Relation, scope: Scope) -> Relation:
    text = f"SELECT * FROM ({relation.text}) AS {scope.context.alias('part')}"
    return Relation(text, relation.outputs)
