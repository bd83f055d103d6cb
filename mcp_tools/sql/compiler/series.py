"""`generate_series`, as a recursive query, so that it works on both databases."""

from sqlglot import exp

from mcp_tools.sql import errors
from mcp_tools.sql.compiler.casts import as_moment, cast, widened
from mcp_tools.sql.compiler.constants import adapt, constant
from mcp_tools.sql.compiler.context import Sql
from mcp_tools.sql.compiler.expressions import Expressions
from mcp_tools.sql.compiler.names import Output, Relation
from mcp_tools.sql.compiler.operators import arithmetic, comparable
from mcp_tools.sql.types import INTERVAL, NUMBERS

SERIES = "generate_series"


def compile_series(compiler: Expressions, node: exp.Expr, column: str) -> Relation:
    context = compiler.context
    context.needs_fence = True
    if len(node.expressions) not in (2, 3):
        raise errors.invalid(f"{SERIES} takes a start, an end and a step.")
    start, end, *given = map(compiler.compile, node.expressions)
    step = given[0] if given else constant(context, 1)
    if start.kind not in NUMBERS:
        start, step = as_moment(context, start), adapt(context, step, INTERVAL)
    size = getattr(step.value, "microseconds", step.value)
    if not (step.is_constant and step.kind in (*NUMBERS, "interval") and size):
        raise errors.invalid(
            f"The step of {SERIES} is a constant, such as 1 or INTERVAL '1 month'."
        )

    def within(value: Sql) -> str:
        value, [last] = comparable(compiler.scope, value, [end])
        return f"{value} {'<=' if size > 0 else '>='} {last}"

    kind = arithmetic(context, "+", start, step).type
    first = widened(context, cast(context, start, kind))
    name = context.cte_name("series")
    following = arithmetic(context, "+", Sql(f"{name}.value", kind), step)
    return Relation(
        f"(WITH RECURSIVE {name}(value) AS (SELECT {first} WHERE {within(first)} "
        f"UNION ALL SELECT {following} FROM {name} WHERE {within(following)}) "
        f"SELECT value FROM {name})",
        [Output(column, "value", kind)],
    )
