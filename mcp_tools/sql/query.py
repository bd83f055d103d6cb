"""Running a query as a caller: parse, compile, scope, fetch."""

from typing import Any

from django.db import DEFAULT_DB_ALIAS
from sqlglot import exp

from mcp_tools.files import FileTables
from mcp_tools.reads.narrowing import narrowed
from mcp_tools.sql import errors
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.queries import compile_statement
from mcp_tools.sql.compiler.sources import table_named
from mcp_tools.sql.compiler.values import Relation
from mcp_tools.sql.databases import connection_for, is_supported, primary_of
from mcp_tools.sql.engines import postgresql, sqlite
from mcp_tools.sql.files import files_named
from mcp_tools.sql.parsing import as_written, misread, parse
from mcp_tools.tables.stored_values import near_miss_notes
from mcp_tools.tables.table import Table
from mcp_tools.tools.base import Call


def run_query(
    call: Call,
    sql: str,
    params: dict[str, Any],
    *,
    allow_repeats: bool = False,
    for_writing: bool = False,
) -> dict[str, Any]:
    """Rows that are `for_writing` come from the primary.

    Then `masks` numbers the masked columns, and `fields` has the field that each column repeats.
    """
    tables = {name: narrowed(call, table) for name, table in call.caller.access.tables.items()}
    files = files_named(call.caller, sql)
    context, relation = compile_sql(tables, sql, params, allow_repeats=allow_repeats, files=files)
    fetch = sqlite.fetch if context.is_sqlite else postgresql.fetch
    connection = (
        primary_of(context.database, tables.values())
        if for_writing
        else connection_for(context.database)
    )
    result = fetch(call, context, relation, connection)
    extras = {"currencies": _currencies(relation), "notes": near_miss_notes(context.compared)}
    if for_writing:
        opaque = enumerate(output.opaque for output in relation.outputs)
        result["masks"] = [at for at, origin in opaque if origin and origin.column.is_masked]
        result["fields"] = [each.origin and each.origin.column.field for each in relation.outputs]
    return result | {name: value for name, value in extras.items() if value}


def _currencies(relation: Relation) -> list[dict[str, Any]]:
    """Each column of money, with the constant or the neighbour that gives its currency."""
    positions = {output.sql_name: at for at, output in enumerate(relation.outputs)}
    found = []
    for at, output in enumerate(relation.outputs):
        if output.currency:
            key = output.currency.key
            named = {"code": key[1:]} if key.startswith("=") else {"from": positions.get(key)}
            found.append({"column": at, **named})
    return found


def compile_sql(
    tables: dict[str, Table],
    sql: str,
    params: dict[str, Any],
    *,
    allow_repeats: bool = False,
    files: FileTables | None = None,
) -> tuple[Context, Relation]:
    """Check a query against these tables, and touch no database."""
    try:
        is_sqlite = connection_for(DEFAULT_DB_ALIAS).vendor == "sqlite"
        database = _database_for(parse(sql, "sqlite" if is_sqlite else "postgresql"), tables)
        vendor = connection_for(database).vendor
        context = Context(tables, params, database, vendor, allow_repeats, files or {})
        tree = parse(sql, context.vendor)
        if operands := misread(tree, context.vendor):
            raise errors.invalid(
                f"Put “{as_written(operands[0])}” in brackets. The database would take it apart."
            )
        return context, compile_statement(tree, context)
    except RecursionError:
        raise errors.too_deep() from None
    except (OverflowError, ValueError):
        raise errors.invalid("A date or a number is out of range.") from None


def _database_for(tree: exp.Expr, tables: dict[str, Table]) -> str:
    """That of the query's first table. A name that may be a CTE's is asked last."""
    ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    nodes = sorted(tree.find_all(exp.Table), key=lambda node: node.name.lower() in ctes)
    for table in filter(None, (table_named(tables, node) for node in nodes)):
        if not is_supported(table.database):
            raise errors.not_allowed(f"SQL on {table.db_name}", "Use its list tool.")
        return table.database
    return next(filter(is_supported, (table.database for table in tables.values())))
