import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from django.conf import settings
from django.db import DatabaseError, DataError
from django.utils.dateparse import parse_duration

from mcp_tools.errors import ToolError
from mcp_tools.sql import errors
from mcp_tools.sql.compiler.aggregates import JOINED_BYTES
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.values import Output, Relation
from mcp_tools.sql.results import Typed, as_converted, from_json, lenient, result_of, with_places
from mcp_tools.sql.scoping import BoundSql
from mcp_tools.tools.base import Call
from mcp_tools.tools.sizes import ResultSize

CELL_OVERHEAD_BYTES = 64
FETCH_ROWS = 200
# PostgreSQL's own types, by their OIDs. Any other comes as JSON or as text.
_KINDS = {
    **dict.fromkeys([20, 21, 23], "integer"),
    **dict.fromkeys([700, 701], "float"),
    **dict.fromkeys([1114, 1184], "datetime"),
    **dict.fromkeys([114, 3802], "json"),
    **{16: "boolean", 1082: "date", 1186: "duration", 1700: "decimal", 1231: "decimals"},
}
# Errors, or their classes, that are about the query itself and values that the caller sees.
_TELLABLE = (
    *("0A000", "21", "22", "42601", "42702", "42725", "42803", "42804", "42809", "42846"),
    *("42883", "42P10", "42P18", "42P19", "42P20", "42P21", "42P22", "54011", "54023"),
)


def fetch(call: Call, context: Context, relation: Relation, connection: Any) -> dict[str, Any]:
    outputs, kinds = relation.outputs, list[str]()

    def cells() -> Generator[list[Any]]:
        with closing(_batches(call, context, relation, connection)) as batches:
            for description, rows in batches:
                kinds[:] = [_KINDS.get(column.type_code, "") for column in description[1:]]
                yield from map(loaded, rows)

    def loaded(row: Sequence[Any]) -> list[Any]:
        texts, *stored = row
        if texts is None:
            ResultSize(call).add(call.max_bytes + 1)
        return [
            value if _is_converted(output) else text and _loaded(kind, text)
            for output, kind, text, value in zip(outputs, kinds, texts, stored, strict=True)
        ]

    def typed(index: int, values: Sequence[Any]) -> Typed:
        output = outputs[index]
        return as_converted(output, values, connection) or _typed(output, kinds[index], values)

    return result_of(call, relation, cells(), typed)


def _batches(
    call: Call, context: Context, relation: Relation, connection: Any
) -> Generator[tuple[Any, list[Any]]]:
    """The cursor's description with its rows: all at once, or for an export a few at a time."""
    with _rolled_back(connection) as cursor:
        try:
            cursor.execute(_settings(call, context, connection))
            if context.trials:
                values = ", ".join(f"({trial} IS NULL)" for trial in context.trials)
                cursor.execute(_composed(BoundSql(f"VALUES {values}", context, connection)))
            query = _cheapest(_bounded(call, relation), context, cursor, connection)
            if call.spool:
                cursor.execute(f"DECLARE copilot_export NO SCROLL CURSOR FOR {query}")
                query = f"FETCH {FETCH_ROWS} FROM copilot_export"
            while True:
                cursor.execute(query)
                rows = cursor.fetchall()
                yield cursor.description, rows
                if not call.spool or len(rows) < FETCH_ROWS:
                    return
        except DatabaseError as error:
            raise _explain(call, context, error) or error from error.__cause__


def _bounded(call: Call, relation: Relation) -> str:
    """The query, with its values as JSON, and none of them sent once there are too many bytes.

    JSON keeps what Django's driver would lose: a time's zone, and an interval's months. The other
    columns are empty, and are there for their types.
    """
    names = [output.sql_name for output in relation.outputs]
    room = 2 * call.max_bytes + CELL_OVERHEAD_BYTES * (call.max_rows + 1) * len(names)
    fits = f'sum(pg_column_size("all cells")) OVER (ROWS UNBOUNDED PRECEDING) <= {room}'
    cells = ", ".join(f"CAST(to_json({name}) AS text)" for name in names)
    typed = [
        f"CASE WHEN {fits if _is_converted(output) else 'FALSE'} THEN {output.sql_name} END"
        for output in relation.outputs
    ]
    return (
        f'SELECT CASE WHEN {fits} THEN "all cells" END, {", ".join(typed)} '
        f'FROM (SELECT ARRAY[{cells}] AS "all cells", * FROM (SELECT * FROM ({relation.text}) '
        f"AS result LIMIT {call.max_rows + 1}) AS result OFFSET 0) AS result"
    )


def _cheapest(text: str, context: Context, cursor: Any, connection: Any) -> str:
    """A planner cannot see through a fence, so it is asked whether to look up rows or read all."""
    probing = BoundSql(text, context, connection)
    if not probing.has_probes:
        return _composed(probing)

    def cost(query: str) -> float:
        cursor.execute(f"EXPLAIN {query}")
        return float(re.findall(r"cost=[\d.]+?\.\.([\d.]+)", cursor.fetchone()[0])[0])

    return min(_composed(probing), _composed(BoundSql(text, context, connection, False)), key=cost)


def _composed(statement: BoundSql) -> str:
    """Bound by the client, as Django does by default.

    The server would not see that two uses of one value are equal, which GROUP BY depends on.
    """
    connection: Any = statement.connection
    return str(connection.ops.compose_sql(statement.sql, statement.params))


def _is_converted(output: Output) -> bool:
    return bool(output.opaque and output.opaque.column.is_converted)


def _loaded(kind: str, text: str) -> Any:
    return from_json(text, Decimal if kind.startswith("decimal") else float)


def _typed(output: Output, kind: str, values: Sequence[Any]) -> Typed:
    present, expected = [value for value in values if value is not None], output.type
    if kind in ("decimal", "float"):
        numbers = lenient(Decimal if kind == "decimal" else float, values)
        # EXTRACT and the SUM of a bigint are decimals, although they always hold whole numbers.
        if expected.is_whole and all(not isinstance(v, str) and v == int(v) for v in present):
            return "integer", lenient(int, numbers)
        if kind == "decimal":
            numbers = lenient(partial(with_places, least=expected.places), numbers)
        return kind, numbers
    if kind == "datetime":
        return kind, lenient(_datetime, values)
    if kind == "duration":
        # Months have no fixed length, so an interval that has some stays as PostgreSQL writes it.
        is_fixed = all(isinstance(each, timedelta) for each in lenient(parse_duration, present))
        return (kind, lenient(parse_duration, values)) if is_fixed else ("text", list(values))
    if kind in ("", "decimals"):
        is_nested = any(isinstance(value, list | dict) for value in present)
        kind = "json" if is_nested or expected.kind == "array" else "text"
    return kind, list(values)


def _datetime(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if settings.USE_TZ else moment.replace(tzinfo=None)


@contextmanager
def _rolled_back(connection: Any) -> Iterator[Any]:
    """A transaction that is rolled back. `atomic`'s rollback is refused past the time limit."""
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
        "jit": "off",  # compiling cannot be interrupted, and a scope inflates the cost estimates
        JOINED_BYTES: 0,
    }
    if context.may_fail_late and not context.needs_fence:
        # A parallel plan may sort a table before it is joined to its scope, and so work out an
        # ORDER BY for hidden rows.
        local["max_parallel_workers_per_gather"] = 0
    if context.reads_long_file:
        # A file has no statistics, and a scope that is taken for one row would be scanned for each.
        local["enable_nestloop"] = "off"
    if call.spool:
        local["cursor_tuple_fraction"] = 1  # it is read to its end, so it is planned for that
    if settings.USE_TZ:
        local["timezone"] = str(context.zone)
    calls = ", ".join(f"set_config('{name}', %s, true)" for name in local)
    return str(connection.ops.compose_sql(f"SELECT {calls}", list(map(str, local.values()))))


def _milliseconds(call: Call) -> int:
    return int(call.time_limit.remaining * 1000) + 1


def _explain(call: Call, context: Context, error: DatabaseError) -> ToolError | None:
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
    if alarm := context.alarm_in(message):
        return alarm
    if state.startswith("22"):
        # Nor the value, which an annotation may have taken from a hidden column.
        message = re.sub(r'"(?s:.*)"|«(?s:.*)»|»(?s:.*)«', '"…"', message)
    return errors.failed(f"{message}.") if state.startswith(_TELLABLE) else None
