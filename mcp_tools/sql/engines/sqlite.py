import re
import sqlite3
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any

from mcp_tools.conf import MAX_CELL_BYTES
from mcp_tools.errors import ToolError
from mcp_tools.sql import conf, errors
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.names import Relation
from mcp_tools.sql.engines import sqlite_functions
from mcp_tools.sql.scoping import Statement
from mcp_tools.tools.base import Call

STEPS_BETWEEN_CHECKS = 2000
MAX_ROW_BYTES = 32 * 1024 * 1024
_READING = {
    *(sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ),
    *(sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE),
}
# Messages that are about the query itself. Any other could be about a scope or the connection.
_TELLABLE = re.compile(
    r"misuse of|aggregate functions are not|integer overflow|malformed JSON|JSON path error"
    r"|a GROUP BY clause|HAVING clause|row value misused|DISTINCT (aggregates|is not)|frame "
    r"|unsupported frame|RANGE with|recursive |circular reference|multiple (recursive|references)"
    r"|ESCAPE expression|LIKE or GLOB|too many|at most \d+ tables|argument of ntile|second argument"
    r"|FILTER clause|\w+\(\) may not be used|cannot use window|RIGHT and FULL"
)


def rows(
    call: Call, context: Context, relation: Relation, connection: Any
) -> Generator[tuple[Any, ...]]:
    # The plus keeps the driver from converting values by their declared types.
    columns = ", ".join(f"+{output.sql_name}" for output in relation.outputs)
    statement = Statement(f"SELECT {columns} FROM ({relation.text})", context, connection)
    longest = min(context.longest_text(), MAX_ROW_BYTES // len(relation.outputs))
    with _reader(connection) as reader:
        seconds, cursor = call.time_limit.remaining, reader.create_cursor()
        if blocks_writers(reader):
            seconds = min(seconds, conf.NO_WAL_TIMEOUT_MS.get() / 1000)
        sqlite_functions.register(reader.connection)
        sqlite_functions.current_zone.set(context.zone)
        with (
            _confined(reader.connection, seconds, max(longest, 2 * MAX_CELL_BYTES.get())),
            call.time_limit.interruptible(reader.connection.interrupt),
            closing(cursor),
        ):
            try:
                yield from cursor.execute(statement.sql, statement.params)
            except sqlite3.Error as error:
                raise _explain(call, error) or error from None


def blocks_writers(connection: Any) -> bool:
    """Without WAL, nobody can write to the file while a query reads it."""
    if connection.is_in_memory_db():
        return False
    [(mode,)] = connection.connection.execute("PRAGMA journal_mode")
    return bool(mode != "wal")


@contextmanager
def _reader(connection: Any) -> Iterator[Any]:
    """A connection of its own, where one would see the same data. In a test it often would not."""
    if connection.in_atomic_block or connection.is_in_memory_db():
        connection.ensure_connection()
        yield connection
        return
    with closing(connection.copy()) as reader:
        reader.ensure_connection()
        reader.connection.execute("PRAGMA query_only = ON")
        yield reader


@contextmanager
def _confined(database: sqlite3.Connection, seconds: float, longest: int) -> Iterator[None]:
    ends_at = time.monotonic() + seconds
    database.set_progress_handler(lambda: time.monotonic() > ends_at, STEPS_BETWEEN_CHECKS)
    database.set_authorizer(
        lambda action, *details: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
    )
    previous = database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest)
    try:
        yield
    finally:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, previous)
        database.set_authorizer(None)
        database.set_progress_handler(None, 0)


def _explain(call: Call, error: sqlite3.Error) -> ToolError | None:
    code, message = getattr(error, "sqlite_errorcode", None), str(error)
    if code == sqlite3.SQLITE_INTERRUPT:
        return call.time_limit.error() if call.time_limit.is_over else errors.blocks_writers()
    if code == sqlite3.SQLITE_TOOBIG:
        return errors.value_too_large()
    if message.startswith(("parser stack overflow", "Expression tree is too large")):
        return errors.too_intricate()
    if message.startswith("user-defined"):
        return errors.failed("a value does not suit its function or its CAST.")
    if message.startswith('near "ALL"'):
        return errors.not_allowed("ALL after INTERSECT or EXCEPT")
    return errors.failed(f"{message}.") if _TELLABLE.match(message) else None
