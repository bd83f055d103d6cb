import re
import sqlite3
import time
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from django.conf import settings

from mcp_tools import conf
from mcp_tools.conf import MAX_CELL_BYTES
from mcp_tools.errors import ToolError
from mcp_tools.sql import calendar, errors
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.values import Output, Relation
from mcp_tools.sql.engines import sqlite_functions
from mcp_tools.sql.file_rows import temporary_tables
from mcp_tools.sql.results import Typed, as_converted, from_json, lenient, result_of, with_places
from mcp_tools.sql.scoping import BoundSql
from mcp_tools.sql.types import NUMBERS
from mcp_tools.tools.base import Call

STEPS_BETWEEN_CHECKS = 2000
SIGNIFICANT_DIGITS = 14  # what a float can be trusted with after some arithmetic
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
    r"|FILTER clause|\w+\(\) may not be used|cannot use window|RIGHT and FULL|bad JSON path"
    r"|wrong number of arguments"
)


def fetch(call: Call, context: Context, relation: Relation, connection: Any) -> dict[str, Any]:
    def typed(index: int, values: Sequence[Any]) -> Typed:
        output = relation.outputs[index]
        return as_converted(output, values, connection) or _typed(context, output, values)

    return result_of(call, relation, _rows(call, context, relation, connection), typed)


def _typed(context: Context, output: Output, values: Sequence[Any]) -> Typed:
    """SQLite has only numbers and text, so the query says what they stand for."""
    kind = output.type
    converters: dict[str, Callable[[Any], Any]] = {
        "boolean": bool,
        "date": date.fromisoformat,
        "datetime": partial(_datetime, context),
        "decimal": partial(_decimal, output),
        "duration": lambda value: timedelta(microseconds=value),
        "json": from_json,
        "uuid": uuid.UUID,
    }
    present = [value for value in values if value is not None]
    classes = set(map(type, present))
    is_whole = kind.kind in NUMBERS and kind.is_whole and classes <= {int, float}
    if is_whole and all(value % 1 == 0 for value in present):
        return "integer", lenient(int, values)
    if kind.kind in converters:
        return kind.public, lenient(converters[kind.kind], values)
    if classes and classes <= {int, float} and kind.kind != "text":
        return "float" if float in classes or kind.kind == "float" else "integer", list(values)
    return kind.public, list(values)


def _datetime(context: Context, value: str) -> datetime:
    moment = calendar.read(value, context.zone)
    return calendar.in_utc(moment, context.zone) if settings.USE_TZ else moment


def _decimal(output: Output, value: Any) -> Decimal:
    number, places = Decimal(repr(value) if isinstance(value, float) else value), output.type.places
    most = max(SIGNIFICANT_DIGITS - 1 - number.adjusted(), places, 2)
    return with_places(number, places, places if output.type.is_exact else most)


def _rows(
    call: Call, context: Context, relation: Relation, connection: Any
) -> Generator[tuple[Any, ...]]:
    # The plus keeps the driver from converting values by their declared types.
    columns = ", ".join(f"+{output.sql_name}" for output in relation.outputs)
    longest = min(context.longest_text(), MAX_ROW_BYTES // len(relation.outputs))
    with _reader(connection, context) as reader:
        statement = BoundSql(f"SELECT {columns} FROM ({relation.text})", context, connection)
        trials = [BoundSql(f"SELECT {trial}", context, connection) for trial in context.trials]
        seconds, cursor = call.time_limit.remaining, reader.create_cursor()
        if blocks_writers(reader):
            seconds = min(seconds, conf.SQL_NO_WAL_TIMEOUT_MS.get() / 1000)
        with (
            _confined(reader.connection, seconds, max(longest, 2 * MAX_CELL_BYTES.get())),
            call.time_limit.interruptible(reader.connection.interrupt),
            closing(cursor),
        ):
            try:
                for trial in trials:
                    cursor.execute(trial.sql, trial.params).fetchall()
                yield from cursor.execute(statement.sql, statement.params)
            except sqlite3.Error as error:
                raise context.alarm_in(str(error)) or _explain(call, error) or error from None


def blocks_writers(connection: Any) -> bool:
    """Without WAL, nobody can write to the file while a query reads it."""
    if connection.is_in_memory_db():
        return False
    [(mode,)] = connection.connection.execute("PRAGMA journal_mode")
    return bool(mode != "wal")


@contextmanager
def _reader(connection: Any, context: Context) -> Iterator[Any]:
    """A connection of its own, where one would see the same data. In a test it often would not."""
    is_shared = connection.in_atomic_block or connection.is_in_memory_db()
    with nullcontext(connection) if is_shared else closing(connection.copy()) as reader:
        reader.ensure_connection()
        sqlite_functions.register(reader.connection)
        sqlite_functions.current_zone.set(context.zone)
        # A connection of its own takes its temporary tables with it when it closes.
        with temporary_tables(reader.connection, context, drops=is_shared):
            if not is_shared:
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
    if message.startswith("Could not decode to UTF-8"):
        return errors.failed("a text is not valid Unicode.")
    if message.startswith('near "ALL"'):
        return errors.not_allowed("ALL after INTERSECT or EXCEPT")
    return errors.failed(f"{message}.") if _TELLABLE.match(message) else None
