import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import DatabaseError, DataError

from mcp_tools.conf import MAX_CELL_BYTES
from mcp_tools.errors import ToolError
from mcp_tools.sql import errors
from mcp_tools.sql.compiler.aggregates import JOINED_BYTES
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.names import Output, Relation
from mcp_tools.sql.scoping import Statement
from mcp_tools.tools.base import Call

MAX_PIECE_BYTES = 32 * 1024 * 1024
MAX_PIECE_ROWS = 5000
_SHORT = ("integer", "float", "boolean", "date", "datetime", "time", "interval", "uuid")
# Errors, or their classes, that are about the query itself and values that the caller sees.
_TELLABLE = (
    *("0A000", "21", "22", "42601", "42702", "42725", "42803", "42804", "42809", "42846"),
    *("42883", "42P10", "42P18", "42P19", "42P20", "42P21", "42P22", "54011", "54023"),
)


def rows(
    call: Call, context: Context, relation: Relation, connection: Any
) -> Generator[tuple[Any, ...]]:
    columns = ", ".join(map(_fetched, relation.outputs))
    text = f"SELECT {columns} FROM ({relation.text}) AS result LIMIT {call.max_rows + 1}"
    statement = Statement(text, context, connection)
    long = sum(output.type.kind not in _SHORT for output in relation.outputs)
    piece = min(MAX_PIECE_BYTES // (long * MAX_CELL_BYTES.get() + 1) + 1, MAX_PIECE_ROWS)
    # Bound by the client, as Django does by default: the server would not see that two uses of
    # one value are equal, which GROUP BY depends on.
    query = connection.ops.compose_sql(statement.sql, statement.params)
    with _rolled_back(connection) as cursor:
        try:
            cursor.execute(_settings(call, context, connection))
            # A cursor's plan is never parallel. A parallel one may sort a table before it is
            # joined to its scope, and so work out an ORDER BY for hidden rows.
            cursor.execute(f"DECLARE copilot_rows NO SCROLL CURSOR FOR {query}")
            while True:
                cursor.execute(f"FETCH {piece} FROM copilot_rows")
                fetched = cursor.fetchall()
                yield from fetched
                if len(fetched) < piece:
                    break
                cursor.execute(f"SET LOCAL statement_timeout = {_milliseconds(call)}")
        except DatabaseError as error:
            raise _explain(call, error) or error from error.__cause__


@contextmanager
def _rolled_back(connection: Any) -> Iterator[Any]:
    """Not `atomic`, whose rollback is a query like any other and is refused past the time limit."""
    begin, end = "BEGIN", "ROLLBACK"
    if not connection.get_autocommit():
        begin, end = "SAVEPOINT copilot_sql", "ROLLBACK TO copilot_sql; RELEASE copilot_sql"
    # The cursor comes first: django-tenants sets the search path then, and expects it to stay.
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.cursor.execute(begin)
        try:
            yield cursor
        finally:
            cursor.cursor.execute(end)


def _settings(call: Call, context: Context, connection: Any) -> str:
    """All local, so that the rollback undoes them, also the rollback to a savepoint."""
    local = {
        "transaction_read_only": "on",
        "statement_timeout": _milliseconds(call),
        "cursor_tuple_fraction": 1,  # every row will be fetched
        "jit": "off",  # compiling cannot be interrupted, and a scope inflates the cost estimates
        JOINED_BYTES: 0,
    }
    if settings.USE_TZ:
        local["timezone"] = str(context.zone)
    calls = ", ".join(f"set_config('{name}', %s, true)" for name in local)
    return str(connection.ops.compose_sql(f"SELECT {calls}", list(map(str, local.values()))))


def _milliseconds(call: Call) -> int:
    return int(call.time_limit.remaining * 1000) + 1


def _fetched(output: Output) -> str:
    """The server cuts a value just past the limit, so that no larger one is ever sent."""
    name, kind = f"result.{output.sql_name}", output.type.kind
    if kind == "datetime":
        # Django's driver would take the session's zone for its own.
        moment = f"CAST({name} AS timestamptz)"
        return f"{moment} AT TIME ZONE 'UTC'" if settings.USE_TZ else moment
    if kind in _SHORT or kind == "decimal":
        return name
    value = f"to_jsonb({name})" if kind == "json" else name
    return f"left(CAST({value} AS text), {MAX_CELL_BYTES.get() + 1})"


def _explain(call: Call, error: DatabaseError) -> ToolError | None:
    details: Any = getattr(error.__cause__, "diag", None)
    state = details and details.sqlstate
    if not state:
        return errors.failed("a value is out of range.") if isinstance(error, DataError) else None
    if state == "57014":
        return call.time_limit.error()
    if state in ("22001", "54000"):
        return errors.value_too_large()
    if state == "54001":
        return errors.too_intricate()
    # Never the detail, the context or the position, which quote the scopes' SQL.
    message = details.message_primary
    if state.startswith("22"):
        # Nor the value, which an annotation may have taken from a hidden column.
        message = re.sub(r'"(?s:.*)"|«(?s:.*)»|»(?s:.*)«', '"…"', message)
    return errors.failed(f"{message}.") if state.startswith(_TELLABLE) else None
