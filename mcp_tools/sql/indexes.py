"""Rows that are read through an index come in its order, which may be that of a hidden column."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.db import models
from django.db.models import ExpressionWrapper, F

from mcp_tools.internals.queries import fixes_value
from mcp_tools.tables.table import Table


def may_sort_by_hidden(table: Table, scope_sql: str, reads_only_the_key: bool) -> bool:
    """Whether the database could read this scope through an index with a hidden column.

    It could if the SQL names any of the index's columns. And SQLite finds the key in every index.
    """
    revealing = [
        index
        for index in _indexes(table.model)
        if any(
            not (table.plain_column(field) or fixes_value(table.rows(), field)) for field in index
        )
    ]
    return any(
        reads_only_the_key or f'"{field.column}"' in scope_sql
        for index in revealing
        for field in index
    )


@cache
def _indexes(model: type[models.Model]) -> list[list[Any]]:
    """The fields of each index, less the serial number that every row has."""
    fields = {name: f for f in model._meta.concrete_fields for name in (f.name, f.attname)}
    return [
        [fields[name] for name in names if name in fields and not _is_serial(fields[name])]
        for table in (model, *model._meta.get_parent_list())
        for names in _indexed_names(table._meta)
    ]


def _indexed_names(meta: Any) -> Iterator[list[str]]:
    yield [field.name for field in meta.pk_fields]
    yield from ([field.name] for field in meta.concrete_fields if field.db_index or field.unique)
    yield from meta.unique_together
    for index in (*meta.indexes, *meta.constraints):
        names = [name.removeprefix("-") for name in getattr(index, "fields", ())]
        for expression in getattr(index, "expressions", ()):
            nodes = ExpressionWrapper(expression, models.Field()).flatten()
            names += [node.name for node in nodes if isinstance(node, F)]  # type: ignore[attr-defined]
        yield names


def _is_serial(field: Any) -> bool:
    is_parent_link = field.remote_field and field.remote_field.parent_link
    return bool(is_parent_link or isinstance(field, models.AutoField))
