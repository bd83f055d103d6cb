"""LIMIT, OFFSET and FETCH, and columns that are named by their number."""

from sqlglot import exp

from mcp_tools.sql import errors
from mcp_tools.sql.compiler.base import Compiler
from mcp_tools.sql.compiler.nodes import only

MODIFIERS = ("with_", "order", "limit", "offset")
_NO_LIMIT = (exp.var("ALL"), exp.Null(), exp.Neg(this=exp.Literal.number(1)))


def position(compiler: Compiler, node: exp.Expr, count: int) -> int:
    number = compiler.whole_number(node)
    if not 1 <= number <= count:
        raise errors.invalid(f"There is no column number {number}: the query selects {count}.")
    return number - 1


def paging(compiler: Compiler, node: exp.Expr) -> tuple[str, bool]:
    """The clauses, and whether they leave one row at most."""
    limit, offset = node.args.get("limit"), node.args.get("offset")
    skipped = ""
    if offset:
        only(offset, "expression")
        skipped = f" OFFSET {compiler.whole_number(offset.expression)}"
    if not limit or limit.expression in _NO_LIMIT:
        return skipped and f" LIMIT {compiler.context.pick('-1', 'ALL')}{skipped}", False
    only(limit, "expression", "count", "direction", "limit_options")
    given = limit.expression or limit.args.get("count") or exp.Literal.number(1)
    count = compiler.whole_number(given)
    if options := limit.args.get("limit_options"):
        only(options, "rows", "with_ties")
        if options.args.get("with_ties"):
            compiler.context.require_postgresql("WITH TIES", "Filter on rank() in a sub-query.")
            return f"{skipped} FETCH FIRST {count} ROWS WITH TIES", False
    return f" LIMIT {count}{skipped}", count <= 1
