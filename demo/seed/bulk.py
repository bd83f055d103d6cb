"""Inserts rows into empty tables. `bulk_create` spends longer compiling SQL than the rest takes."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from django.core.management.color import no_style
from django.db import connection, reset_queries
from django.db.models import Field, Model

ROWS_AT_A_TIME = 5000


def insert(rows: Iterator[Model]) -> None:
    """Call it in a transaction, with each row after those that it points to."""
    keys: dict[type[Model], Iterator[int]] = defaultdict(lambda: itertools.count(1))
    while batch := list(itertools.islice(rows, ROWS_AT_A_TIME)):
        by_model = defaultdict(list)
        for row in batch:
            row.pk = next(keys[type(row)])
            by_model[type(row)].append(row)
        for model, same_kind in by_model.items():
            _write(model, same_kind)
        reset_queries()  # with DEBUG on, Django keeps the text of each
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(keys)):
            cursor.execute(statement)


def _write(model: type[Model], rows: Iterable[Model]) -> None:
    fields, quote = model._meta.concrete_fields, connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(f.attname) for f in fields)})"
    values = ([_value(row, field) for field in fields] for row in rows)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for record in values:
                    copy.write_row(record)
        else:
            marks = ", ".join(["%s"] * len(fields))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", list(values))


def _value(row: Model, field: "Field[Any, Any]") -> Any:
    value = getattr(row, field.attname)
    if value is None and field.is_relation:  # its parent had no key yet when it was made
        return getattr(row, field.name).pk
    return connection.ops.adapt_datetimefield_value(value) if type(value) is datetime else value
