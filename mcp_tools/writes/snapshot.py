"""Reading a query's rows and the records that they name, as they were at one moment."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import connections

from mcp_tools.execution.transactions import atomic_read
from mcp_tools.writes.target import Target

T = TypeVar("T")


def read_and_preload(target: Target, read: Callable[[], T], keys_of: Callable[[T], Any]) -> T:
    """Otherwise a price could be worked out from one value, and be checked against a later one."""
    connection = connections[target.database]
    is_nested = connection.in_atomic_block
    with atomic_read(target.database):
        if connection.vendor == "postgresql" and is_nested:
            # It is too late to choose how the host's transaction is isolated, so the rows are held.
            target.preload(keys_of(read()))
        elif connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        found = read()
        target.preload(keys_of(found), lock=False)
    return found
