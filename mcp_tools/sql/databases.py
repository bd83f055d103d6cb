"""Which database a query runs on."""

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from mcp_tools import conf

VENDORS = ("sqlite", "postgresql")


def connection_for(database: str) -> BaseDatabaseWrapper:
    """This thread's connection, as the adapter's `activate` has left it."""
    replica = conf.SQL_REPLICA.get()
    return connections[replica if replica and database == DEFAULT_DB_ALIAS else database]


def is_supported(database: str) -> bool:
    return connection_for(database).vendor in VENDORS
