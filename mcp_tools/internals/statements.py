"""Statements that every turn runs, compiled once.

The ORM takes several times longer to build a simple query than the database takes to run it.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import connections, router, transaction
from django.db.models import Expression, Field, Model, QuerySet, Value

M = TypeVar("M", bound=Model)


class Select:
    """`build` gets a placeholder for each value that `rows` is given, and returns a queryset."""

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self._build = build
        self._compiled: dict[str, tuple[str, Any, list[Any]]] = {}

    def rows(self, alias: str, *values: Any) -> list[list[Any]]:
        """As `values_list` gives them. A model's instance stands for its key."""
        connection = connections[alias]
        if alias not in self._compiled:
            queryset = self._build(*map(_Placeholder, range(len(values))))
            compiler = queryset.query.get_compiler(alias)
            sql, params = compiler.as_sql()
            self._compiled[alias] = sql, params, [each[0] for each in compiler.select]
        sql, params, columns = self._compiled[alias]
        given = [_for_database(value, connection) for value in values]
        with connection.cursor() as cursor:
            cursor.execute(sql, [given[p.index] if type(p) is _Placeholder else p for p in params])
            rows = list(map(list, cursor.fetchall()))
        for index, column in enumerate(columns if rows else ()):
            converters = connection.ops.get_db_converters(column)
            for convert in converters + column.get_db_converters(connection):
                for row in rows:
                    row[index] = convert(row[index], column, connection)
        return rows


def insert(row: M) -> M:
    """As `save(force_insert=True)`, for plain values and with no signals."""
    alias = router.db_for_write(type(row), instance=row)
    connection, key = connections[alias], row._meta.auto_field
    sql, fields = _insert(type(row), alias)
    values = [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields]
    with connection.cursor() as cursor, transaction.mark_for_rollback_on_error(alias):
        cursor.execute(sql, values)
        if key:
            [[row.pk]] = cursor.fetchall()
    row._state.db, row._state.adding = alias, False
    return row


def insert_each(model: type[Model], rows: Sequence[dict[str, Any]]) -> None:
    """As `bulk_create` of `model(**row)` for each, with plain values under their `attname`."""
    alias = router.db_for_write(model)
    connection, (sql, fields) = connections[alias], _insert(model, alias)

    def prepared(field: Any) -> list[Any]:
        """Most columns hold one value in every row, which is prepared once."""
        name, default = field.attname, field.get_default()
        cells = [row.get(name, default) for row in rows]
        if len(set(map(id, cells))) == 1:
            return [field.get_db_prep_save(cells[0], connection)] * len(rows)
        return [field.get_db_prep_save(cell, connection) for cell in cells]

    values = list(zip(*map(prepared, fields), strict=True))
    with connection.cursor() as cursor, transaction.mark_for_rollback_on_error(alias):
        cursor.executemany(sql.partition(" RETURNING ")[0], values)


@cache
def _insert(model: type[Model], alias: str) -> tuple[str, list[Any]]:
    quote, key = connections[alias].ops.quote_name, model._meta.auto_field
    fields: list[Any] = [field for field in model._meta.concrete_fields if field is not key]
    columns = ", ".join(quote(field.column) for field in fields)
    values = ", ".join("%s" for _field in fields)
    sql = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({values})"
    return f"{sql} RETURNING {quote(str(key.column))}" if key else sql, fields


def upsert(rows: Sequence[Model], unique: Sequence[str], changed: Sequence[str]) -> None:
    """Insert the rows. Where one with the same `unique` fields exists, write `changed` to it."""
    model = type(rows[0])
    # MariaDB finds the conflict by itself, and refuses to be told where to look.
    is_told = connections[router.db_for_write(model)].features.supports_update_conflicts_with_target
    model._base_manager.bulk_create(
        rows, update_conflicts=True, update_fields=changed, unique_fields=unique if is_told else ()
    )


def update(model: type[Model], changes: dict[str, Any], **equal: Any) -> int:
    """As `filter(**equal).update(**changes)`, for plain values. Returns how many rows matched."""
    return update_each(model, [(changes, equal)])


def update_each(
    model: type[Model], updates: list[tuple[dict[str, Any], dict[str, Any]]], using: str = ""
) -> int:
    """Several such updates, all of which name the same fields."""
    connection = connections[using or router.db_for_write(model)]
    sql, fields = _update(model, connection.alias, *map(tuple, updates[0]))
    rows = [
        [
            field.get_db_prep_save(value, connection)
            for field, value in zip(fields, [*changes.values(), *equal.values()], strict=True)
        ]
        for changes, equal in updates
    ]
    with connection.cursor() as cursor:
        if len(rows) == 1:
            cursor.execute(sql, rows[0])
        else:
            cursor.executemany(sql, rows)
        return int(cursor.rowcount)


@cache
def _update(
    model: type[Model], alias: str, changed: tuple[str, ...], equal: tuple[str, ...]
) -> tuple[str, list[Any]]:
    quote = connections[alias].ops.quote_name
    fields: list[Any] = [model._meta.get_field(name) for name in (*changed, *equal)]
    terms = [f"{quote(field.column)} = %s" for field in fields]
    assignments, conditions = ", ".join(terms[: len(changed)]), " AND ".join(terms[len(changed) :])
    return f"UPDATE {quote(model._meta.db_table)} SET {assignments} WHERE {conditions}", fields


def _for_database(value: Any, connection: Any) -> Any:
    if isinstance(value, Model):
        return value._meta.pk.get_db_prep_value(value.pk, connection)
    return Value(value).output_field.get_db_prep_value(value, connection)


class _Placeholder(Expression):
    def __init__(self, index: int) -> None:
        super().__init__(Field())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)
