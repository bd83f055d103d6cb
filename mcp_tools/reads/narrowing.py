"""Narrowing a table for one call, as a scope does. A dashboard's filters act this way."""

from dataclasses import replace
from functools import partial

from mcp_tools.reads.filters import matching
from mcp_tools.tables.table import Table
from mcp_tools.tools.base import Call


def narrowed(call: Call, table: Table) -> Table:
    """The table with only the rows that meet all of the call's conditions on it."""
    for name, filters in call.conditions:
        if name == table.db_name:
            rows = partial(matching, call.caller.access, table, filters, "")
            table = replace(table, get_columns=table.columns.copy, get_scope=rows)
    return table
