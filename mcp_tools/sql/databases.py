"""Which database a query runs on."""

from collections.abc import Iterable

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from mcp_tools import conf
from mcp_tools.tables.table import Table
from mcp_tools.tracing import tracing

VENDORS = ("sqlite", "postgresql")


def connection_for(database: str) -> BaseDatabaseWrapper:
    """This thread's connection, as the adapter's `activate` has left it."""
    replica = conf.SQL_REPLICA.get()
    return connections[replica if replica and database == DEFAULT_DB_ALIAS else database]


def primary_of(database: str, tables: Iterable[Table]) -> BaseDatabaseWrapper:
    """Where those of the tables that are read from this database are written."""
    table = next(table for table in tables if table.database == database)
    with tracing():  # none of its rows is read
        return connections[table.rows().select_for_update().db]  # which is routed as a write


def is_supported(database: str) -> bool:
    return connection_for(database).vendor in VENDORS
