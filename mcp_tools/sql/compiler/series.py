"""Functions that give rows, such as `generate_series` and `unnest`."""

from collections.abc import Sequence

from sqlglot import exp

from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import hints
from mcp_tools.sql.compiler.base import Compiler
from mcp_tools.sql.compiler.casts import as_moment, cast
from mcp_tools.sql.compiler.constants import adapt, constant
from mcp_tools.sql.compiler.operators import arithmetic, comparable
from mcp_tools.sql.compiler.values import ANYTHING, Lineage, Output, Relation, Sql
from mcp_tools.sql.types import ARRAY, JSON, NUMBERS, TEXT, UNKNOWN, Type

SERIES = "generate_series"
# The columns of each. One without a name takes that of its alias.
SET_FUNCTIONS: dict[str, dict[str, Type]] = {
    SERIES: {"": UNKNOWN},
    "unnest": {"": UNKNOWN},
    "regexp_matches": {"": ARRAY},
    **{name: {"": TEXT} for name in ("regexp_split_to_table", "string_to_table")},
    **{f"{json}_object_keys": {"": TEXT} for json in ("json", "jsonb")},
    **{f"{json}_array_elements": {"value": JSON} for json in ("json", "jsonb")},
    **{f"{json}_array_elements_text": {"value": TEXT} for json in ("json", "jsonb")},
    **{f"{json}_each": {"key": TEXT, "value": JSON} for json in ("json", "jsonb")},
    **{f"{json}_each_text": {"key": TEXT, "value": TEXT} for json in ("json", "jsonb")},
}


def selected_set(compiler: Compiler, name: str, arguments: Sequence[exp.Expr]) -> Sql:
    """One that is selected like a value, and repeats the row for each of its own."""
    compiler.context.require_postgresql(f"selecting {name}", "Put it in the FROM clause.")
    text, kinds = _call(compiler, name, arguments)
    if len(kinds) > 1:
        raise errors.not_allowed(f"Selecting {name}", "Put it in the FROM clause.")
    compiler.scope.expands_rows = name
    return Sql(text, kinds[0], lineage=Lineage(frozenset([ANYTHING])))


def set_in_from(
    compiler: Compiler, name: str, arguments: Sequence[exp.Expr], alias: str, is_numbered: bool
) -> Relation:
    context = compiler.context
    context.needs_fence = True
    if name != SERIES or is_numbered:
        context.require_postgresql(name, hints.instead_of(name))
    if context.is_sqlite:
        return _recursive_series(compiler, arguments, alias)
    call, kinds = _call(compiler, name, arguments)
    names = [column or alias for column in SET_FUNCTIONS[name]] * len(kinds)
    columns = list(zip(names, kinds, strict=False))
    columns += [("ordinality", types.INTEGER)] if is_numbered else []
    outputs = [Output(column, f"c{index}", kind) for index, (column, kind) in enumerate(columns)]
    if name == SERIES:
        # In FROM, PostgreSQL would write all of it to disk before giving the first row.
        number = ", row_number() OVER () AS c1" if is_numbered else ""
        text = f"(SELECT c0{number} FROM (SELECT {call} AS c0) AS series)"
        return Relation(text, outputs, is_unique=bool)
    listed = ", ".join(output.sql_name for output in outputs)
    ordinality = " WITH ORDINALITY" if is_numbered else ""
    return Relation(f"(SELECT * FROM {call}{ordinality} AS elements({listed}))", outputs)


def _call(compiler: Compiler, name: str, nodes: Sequence[exp.Expr]) -> tuple[str, list[Type]]:
    values, kinds = [compiler.compile(node) for node in nodes], list(SET_FUNCTIONS[name].values())
    if name != SERIES and Lineage.of(values).currencies:
        raise errors.not_allowed("Unpacking amounts of money", "Select them as rows.")
    if name == SERIES and len(values) == 3 and values[0].kind not in NUMBERS:
        # Given only texts, PostgreSQL cannot tell which kind of series is meant.
        if all(value.kind == "text" for value in values[:2]):
            values[0] = as_moment(compiler.context, values[0])
        kinds = [types.DATETIME]
    elif name == SERIES:
        kinds = [types.common_type(value.type for value in values)]
    elif name == "unnest":
        kinds *= len(values)
    return f"{name}({', '.join(map(str, values))})", kinds


def _recursive_series(compiler: Compiler, nodes: Sequence[exp.Expr], column: str) -> Relation:
    context = compiler.context
    if len(nodes) not in (2, 3):
        raise errors.invalid(f"{SERIES} takes a start, an end and a step.")
    start, end, *given = map(compiler.compile, nodes)
    step = given[0] if given else constant(context, 1)
    if start.kind not in NUMBERS:
        start, step = as_moment(context, start), adapt(context, step, types.DURATION)
    size = getattr(step.value, "microseconds", step.value)
    if not (step.is_constant and step.kind in (*NUMBERS, "duration") and size):
        raise errors.invalid(
            f"The step of {SERIES} is a constant, such as 1 or INTERVAL '1 month'."
        )

    def within(value: Sql) -> str:
        value, [last] = comparable(compiler.scope, value, [end])
        return f"{value} {'<=' if size > 0 else '>='} {last}"

    kind = arithmetic(context, "+", start, step).type
    kind = Type("decimal", kind.places) if kind.kind == "float" and kind.is_exact else kind
    first, name = cast(context, start, kind), context.cte_name("series")
    following = arithmetic(context, "+", Sql(f"{name}.value", kind), step)
    return Relation(
        f"(WITH RECURSIVE {name}(value) AS (SELECT {first} WHERE {within(first)} "
        f"UNION ALL SELECT {following} FROM {name} WHERE {within(following)}) "
        f"SELECT value FROM {name})",
        [Output(column, "value", kind)],
        is_unique=bool,
    )
