"""Running a query as a caller: parse, compile, scope, fetch."""

from contextlib import closing
from typing import Any

from sqlglot import exp

from mcp_tools.policy.tables import Table
from mcp_tools.reads.narrowing import narrowed
from mcp_tools.sql import errors
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.names import Relation
from mcp_tools.sql.compiler.queries import compile_statement
from mcp_tools.sql.compiler.sources import find_table
from mcp_tools.sql.databases import connection_for, is_supported
from mcp_tools.sql.engines import postgresql, sqlite
from mcp_tools.sql.parsing import parse
from mcp_tools.sql.results import converter
from mcp_tools.tools.base import Call
from mcp_tools.tools.sizes import ResultSize


def run_query(call: Call, sql: str, params: dict[str, Any]) -> dict[str, Any]:
    tables = {name: narrowed(call, table) for name, table in call.caller.access.tables.items()}
    context, relation = compile_sql(tables, sql, params)
    connection = connection_for(context.database)
    engine = sqlite if context.is_sqlite else postgresql
    names = [output.name for output in relation.outputs]
    converters = [converter(output.type, context, connection) for output in relation.outputs]
    rows: list[list[Any]] = []
    size, truncated = ResultSize(call), False
    with closing(engine.rows(call, context, relation, connection)) as fetched:
        for row in fetched:
            if truncated := len(rows) == call.max_rows:
                break
            size.add_row(zip(names, row, strict=True))
            cells = zip(converters, row, strict=True)
            rows.append([None if value is None else convert(value) for convert, value in cells])
    kinds = [output.type.public for output in relation.outputs]
    return {"columns": names, "types": kinds, "rows": rows, "truncated": truncated}


def compile_sql(
    tables: dict[str, Table], sql: str, params: dict[str, Any]
) -> tuple[Context, Relation]:
    """Check a query against these tables, and touch no database."""
    try:
        tree = parse(sql)
        database = _database_for(tree, tables)
        context = Context(tables, params, database, connection_for(database).vendor)
        return context, compile_statement(tree, context)
    except RecursionError:
        raise errors.too_deep() from None
    except (OverflowError, ValueError):
        raise errors.invalid("A date or a number is out of range.") from None


def _database_for(tree: exp.Expr, tables: dict[str, Table]) -> str:
    """That of the query's first table. A name that may be a CTE's is asked last."""
    ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    names = sorted(
        (node.name for node in tree.find_all(exp.Table)), key=lambda n: n.lower() in ctes
    )
    for table in filter(None, (find_table(tables, name) for name in names)):
        if not is_supported(table.database):
            raise errors.not_allowed(f"SQL on {table.db_name}", "Use its list tool.")
        return table.database
    return next(filter(is_supported, (table.database for table in tables.values())))
