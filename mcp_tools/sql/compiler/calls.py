"""Function calls, with their DISTINCT, ORDER BY, FILTER and OVER."""

from dataclasses import dataclass, field, replace

from sqlglot import exp

from mcp_tools.errors import ToolError, suggest
from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import dates, hints, money, opaque
from mcp_tools.sql.compiler.aggregates import ARITY, COUNTS, LISTS, PICKS, WEIGHS_ROWS, Aggregate
from mcp_tools.sql.compiler.base import Compiler
from mcp_tools.sql.compiler.functions import FUNCTIONS
from mcp_tools.sql.compiler.nodes import is_call_of, only, refused
from mcp_tools.sql.compiler.repeats import Tally, is_grouped_by_row
from mcp_tools.sql.compiler.series import SET_FUNCTIONS, selected_set
from mcp_tools.sql.compiler.values import ANYTHING, GROUP, Lineage, Sql
from mcp_tools.sql.compiler.windows import compile_window, sort_key
from mcp_tools.sql.parsing import as_written

# The sum of one of these is still the sum of each term that it is given.
_KEEP_TERMS = ("coalesce", "ifnull", "nullif", "round")


@dataclass
class Call:
    node: exp.Expr
    name: str = ""
    arguments: list[exp.Expr] = field(default_factory=list)
    is_distinct: bool = False
    keys: list[exp.Expr] = field(default_factory=list)  # its ORDER BY
    condition: exp.Expr | None = None
    window: exp.Expr | None = None


def call(compiler: Compiler, node: exp.Expr) -> Sql:
    if id(node) in compiler.series:
        return compiler.series[id(node)]
    parts = _parts(node)
    name, arguments = parts.name, parts.arguments
    if name in ("min", "max") and len(arguments) > 1:
        name = compiler.context.pick(name, "least" if name == "min" else "greatest")
    elif name in ARITY:
        return _aggregate(compiler, parts)
    if name in (*FUNCTIONS, *SET_FUNCTIONS) and parts != Call(node, parts.name, arguments):
        raise errors.invalid(f"{name} is not an aggregate, so it takes neither OVER nor FILTER.")
    if name in SET_FUNCTIONS:
        return selected_set(compiler, name, arguments)
    return apply(compiler, name, arguments)


def apply(compiler: Compiler, name: str, arguments: list[exp.Expr]) -> Sql:
    context, function = compiler.context, FUNCTIONS.get(name)
    if function is None or function.only_on not in ("", context.vendor):
        usable = [n for n, f in FUNCTIONS.items() if f.only_on in ("", context.vendor)]
        hint = hints.instead_of(name) or suggest(name, [*usable, *ARITY], cutoff=0.75).strip()
        message = f"The function {name[:100]} is not available. {hint}"
        raise ToolError(message.strip(), "unknown_function")
    _check_count(name, len(arguments), function.least, function.most)
    if name == "date_part" and context.is_sqlite and is_call_of("age", arguments[1]):
        return _part_of_age(compiler, arguments[0].name, arguments[1])
    shows = function.shows or (name == "nullif" and arguments[1] == exp.Literal.string(""))
    values = list(map(compiler.shown if shows else compiler.compile, arguments))
    result, lineage = function.build(context, *values), Lineage.of(values)
    if name in _KEEP_TERMS or len(lineage.addends) < 2:
        return result
    # Like a product, `abs(a - b)` has a value of its own for each pair of rows.
    compiler.scope.note_meeting(lineage)
    return result.traced(lineage, addends=lineage.as_one_term)


def extract(compiler: Compiler, node: exp.Extract) -> Sql:
    if compiler.context.is_sqlite and is_call_of("age", node.expression):
        return _part_of_age(compiler, node.name, node.expression)
    return dates.extract(compiler.context, node.name, compiler.compile(node.expression))


def _part_of_age(compiler: Compiler, part: str, age: exp.Expr) -> Sql:
    _check_count("age", len(age.expressions), 1, 2)
    return dates.part_of_age(compiler.context, part, list(map(compiler.compile, age.expressions)))


def _parts(node: exp.Expr) -> Call:
    parts, within = Call(node), None
    if isinstance(node, exp.Window):
        parts.window, node = node, node.this
    if isinstance(node, exp.Filter):
        only(node, "this", "expression")
        parts.condition, node = node.expression.this, node.this
    if isinstance(node, exp.WithinGroup):
        within, node = node.expression, node.this
    if isinstance(node, exp.Anonymous):
        only(node, "this", "expressions")
        parts.name, given = node.name.lower(), node.expressions
    elif isinstance(node, exp.GroupConcat):
        parts.name, given = "string_agg", [node.this, node.args.get("separator")]
    else:
        raise refused(node)
    for argument in filter(None, given):
        if isinstance(argument, exp.Order):
            parts.keys, argument = argument.expressions, argument.this
        if isinstance(argument, exp.Distinct):
            only(argument, "expressions")
            parts.is_distinct = True
        parts.arguments += (
            argument.expressions if isinstance(argument, exp.Distinct) else [argument]
        )
    if within:
        if not parts.name.startswith(("percentile_", "mode")):
            raise errors.not_allowed("This use of WITHIN GROUP", "It takes a percentile or a mode.")
        parts.keys = within.expressions
        parts.arguments += [key.this for key in parts.keys]
    return parts


def _aggregate(compiler: Compiler, parts: Call) -> Sql:
    scope, name = compiler.scope, parts.name
    counts_rows = name == "count" and all(isinstance(each, exp.Star) for each in parts.arguments)
    if not counts_rows:
        _check_count(name, len(parts.arguments), *ARITY[name])

    bare, was_late = len(scope.bare), scope.is_late
    scope.is_late = was_late or scope.is_final
    values = [Sql("*", types.UNKNOWN)] if counts_rows else _arguments(compiler, parts)
    order = [sort_key(scope, key, compiler.sorted_by(key.this)) for key in parts.keys]
    condition = compiler.compile(parts.condition) if parts.condition else None
    over, groups = compile_window(compiler, parts.window) if parts.window else ("", scope.groups)
    if not parts.window:
        del scope.bare[bare:]
        scope.aggregates.add(name)

    values = [money.where(condition, value) for value in values] if condition else values
    for value in values if name not in COUNTS else ():
        money.check_aggregate(scope, value, groups)
    kept = condition.text if condition else ""
    result = Aggregate(
        compiler.context, name, values, parts.is_distinct, order, kept, over
    ).compile()
    if not result.is_safe:
        scope.may_fail()
    lineage = Lineage.of(values)
    # A window of a grouped query takes the groups, which repeat only the rows that they are by.
    is_over_groups = parts.window and (scope.groups or scope.has_grouping_sets or scope.aggregates)
    may_repeat = not is_over_groups or is_grouped_by_row(scope, lineage)
    if name in WEIGHS_ROWS and may_repeat and not parts.is_distinct:
        result = replace(result, text=_guarded(compiler, parts, result, values, kept, groups))
    scope.is_late = was_late

    # The greatest of one row's values is still that row's value.
    is_kept = name in ("min", "max") and not parts.window and is_grouped_by_row(scope, lineage)
    return replace(result, is_safe=True).traced(
        Lineage() if name in COUNTS else lineage,
        reads=frozenset([ANYTHING if parts.window else GROUP]),
        addends=lineage.addends if is_kept else frozenset(),
    )


def _arguments(compiler: Compiler, parts: Call) -> list[Sql]:
    name, facts = parts.name, compiler.scope.facts
    values = [compiler.as_is(argument) for argument in parts.arguments]
    for index, value in enumerate(values):
        if not value.lineage.opaque:
            continue
        if parts.is_distinct:
            opaque.require_comparable(value)
        if name in ("min", "max"):
            # Where a group has only one value, that is its least and its greatest.
            known = facts.decided_by(group.key for group in compiler.scope.groups)
            if parts.window or not facts.decides(known, value):
                opaque.require_comparable(value)
        elif name in LISTS or (name in PICKS and len(values) > 2):
            opaque.require_showable(value)
        elif index or name not in (*PICKS, "count"):
            opaque.require_value(value)
    return values


def _guarded(
    compiler: Compiler, parts: Call, result: Sql, values: list[Sql], kept: str, groups: list[Sql]
) -> str:
    varying = [value for value in values if not value.is_fixed]
    is_sum, lineage = parts.name in ("sum", "total"), Lineage.of(varying)
    addends = lineage.addends if is_sum else lineage.as_one_term
    if not (addends or is_sum or parts.name == "count"):
        return result.text
    # A row that adds nothing may come as often as it likes.
    tests = [
        f"{v} {'<> 0' if is_sum and v.kind in types.NUMBERS else 'IS NOT NULL'}" for v in varying
    ]
    condition = " AND ".join(filter(None, [kept, *tests]))
    tally = Tally(compiler.scope, as_written(parts.node), condition, groups, bool(parts.window))
    return tally.guarded(result.text, addends)


def _check_count(name: str, count: int, least: int, most: int) -> None:
    if not least <= count <= most:
        expected = str(least) if least == most else f"from {least} to {most}"
        raise errors.invalid(f"{name} takes {expected} argument(s), not {count}.")
