"""Reading many rows in bounded memory, also behind PgBouncer in transaction mode.

`QuerySet.iterator()` cannot. Its cursor outlives a transaction, so the pool may send the next fetch
to another connection, and with `DISABLE_SERVER_SIDE_CURSORS` the driver loads every row at once.
"""

from collections.abc import Generator, Iterator
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import connections, transaction
from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)


def in_batches(rows: QuerySet[Row], size: int, key: str = "pk") -> Iterator[Row]:
    """The rows in the order of a field that is unique among them. Each batch is its own query."""
    rows = rows.order_by(key)
    batch = list(rows[:size])
    while batch:
        last = getattr(batch[-1], key)
        yield from batch
        batch = list(rows.filter(**{f"{key}__gt": last})[:size]) if len(batch) == size else []


def through_cursor(rows: QuerySet[Any, Any], size: int) -> Generator[tuple[Any, ...]]:
    """The tuples of a `values_list`, in any order that it has. Close it, to end its transaction."""
    connection = connections[rows.db]
    if connection.vendor != "postgresql":
        yield from rows.iterator(size)
        return
    compiler = rows.query.get_compiler(rows.db)
    try:
        sql, params = compiler.as_sql()
    except EmptyResultSet:
        return

    # Each fetch is a statement of its own, which a tool's time limit can cancel.
    def batches(cursor: Any) -> Iterator[list[Any]]:
        while True:
            cursor.execute(f"FETCH {size} FROM copilot_rows")
            batch = [row[: compiler.col_count] for row in cursor.fetchall()]
            yield batch
            if len(batch) < size:
                return

    with transaction.atomic(rows.db), connection.cursor() as cursor:
        # It is read to its end, so it is planned for that.
        cursor.execute("SET LOCAL cursor_tuple_fraction = 1")
        cursor.execute(f"DECLARE copilot_rows NO SCROLL CURSOR FOR {sql}", params)
        yield from compiler.results_iter(batches(cursor), tuple_expected=True)
        transaction.set_rollback(True, rows.db)  # which closes the cursor and undoes the setting
