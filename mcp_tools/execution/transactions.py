"""Transactions that suit SQLite, which has one write lock for the whole site."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connections, transaction


@contextmanager
def atomic_write(database: str) -> Iterator[None]:
    """It takes the lock first, since a transaction that has already read cannot wait for it."""
    with _atomic(database, "IMMEDIATE"):
        yield


@contextmanager
def atomic_read(database: str) -> Iterator[None]:
    """It never takes the lock, whatever mode the host has chosen for its own transactions."""
    with _atomic(database, "DEFERRED"):
        yield


@contextmanager
def atomic_from_first_write(database: str) -> Iterator[None]:
    """A transaction that locks nothing before its first write, for code that may first wait."""
    connection: Any = connections[database]
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic(database):
            yield
        return

    def begin_if_writing(execute: Any, sql: str, *args: Any) -> Any:
        if not (connection.connection.in_transaction or sql.lstrip().upper().startswith("SELECT")):
            with connection.wrap_database_errors:
                connection.connection.execute("BEGIN IMMEDIATE")
        return execute(sql, *args)

    with _atomic(database, "DEFERRED"), connection.execute_wrapper(begin_if_writing):
        connection.connection.rollback()  # Django's own BEGIN, which has done nothing yet
        yield


@contextmanager
def _atomic(database: str, sqlite_mode: str) -> Iterator[None]:
    connection: Any = connections[database]
    if connection.vendor != "sqlite":
        with transaction.atomic(database):
            yield
        return
    connection.ensure_connection()  # which sets the mode
    hosts_mode, connection.transaction_mode = connection.transaction_mode, sqlite_mode
    with ExitStack() as stack:
        try:
            stack.enter_context(transaction.atomic(database))
        finally:
            connection.transaction_mode = hosts_mode
        yield
