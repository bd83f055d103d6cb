from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Case, Exists, Expression, F, OuterRef, QuerySet, When
from django.utils.functional import cached_property

from mcp_tools.internals.queries import each_row_once, may_hide_rows
from mcp_tools.tables.columns import Column
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tables.translations import without_rewriting
from mcp_tools.tracing import note, tracing


@dataclass(eq=False)
class Table:
    """A model as one caller sees it. Every read, through any entrance, starts from `rows`.

    Use it inside `caller.activated()`, since its scope is the host's code.
    """

    model: type[models.Model]
    get_columns: Callable[[], dict[str, Column]]
    get_scope: Callable[[], QuerySet[Any]]
    manifest: ModelTools | None = None  # a many-to-many table has none
    name: str = ""  # in SQL, where that is not the model's table
    note: str = ""  # for the model, after the manifest's description

    @cached_property
    def columns(self) -> dict[str, Column]:
        return self.get_columns()

    @cached_property
    def free_texts(self) -> list[str]:
        """The unmasked fields of text that have no choices, of which one can name a record."""
        return [
            name
            for name, column in self.columns.items()
            if column.is_plain
            and isinstance(column.field, models.CharField | models.TextField)
            and not column.choices
        ]

    @property
    def db_name(self) -> str:
        return self.name or db_name_of(self.model)

    @property
    def description(self) -> str:
        return f"{self.manifest.description if self.manifest else ''} {self.note}".strip()

    @property
    def database(self) -> str:
        # Finding out runs the host's `get_queryset`, which most sites can be spared.
        return self._scope.db if len(connections.settings) > 1 else DEFAULT_DB_ALIAS

    @property
    def key(self) -> list[Column]:
        """The columns of the primary key, or none if the caller does not see all of them."""
        columns = [self.plain_column(field) for field in key_fields(self.model)]
        return [column for column in columns if column] if all(columns) else []

    @property
    def neutral_order(self) -> list[F | Expression]:
        """A total order of the rows that tells nothing of a key that is hidden or masked."""
        fields = key_fields(self.model)
        by_key = [F(field.attname) for field in fields]
        if self.key or isinstance(fields[0], models.AutoField):
            return [*by_key]
        stored = [column for column in self.columns.values() if column.annotation is None]
        return [*(column.expression for column in stored if column.type != "json"), *by_key]

    def plain_column(self, field: models.Field[Any, Any]) -> Column | None:
        """The column that shows this field as it is stored."""
        column = self.columns.get(field.name)
        return column if column and column.is_plain else None

    def masks(self, field: models.Field[Any, Any]) -> bool:
        return field.name in self.columns and self.columns[field.name].is_masked

    def rows(self, columns: Iterable[Column] = ()) -> QuerySet[Any]:
        """The caller's rows, each once. The given columns can be used by their `alias`."""
        note(self)
        derived = {column.alias: self._fenced(column) for column in columns if column.is_computed}
        return self._scope.alias(**derived) if derived else self._scope.all()

    def _fenced(self, column: Column) -> F | Expression:
        """A planner may try a filter before the scope, where an annotation's error would tell."""
        if column.annotation is None or not may_hide_rows(self._scope):
            return column.expression
        same_row = {field.attname: OuterRef(field.attname) for field in key_fields(self.model)}
        return Case(When(Exists(self._scope.filter(**same_row)), then=column.expression))

    @cached_property
    def _scope(self) -> QuerySet[Any]:
        with tracing():  # the caller does not get to see what the scope consults
            scope, meta = self.get_scope(), self.model._meta
        # Another model's rows would be shown under this one's permission and masks.
        if not issubclass(getattr(scope, "model", object), meta.concrete_model or self.model):
            raise ImproperlyConfigured(f"get_queryset() must return a queryset of {meta.label}.")
        return without_rewriting(each_row_once(scope.all()))


def db_name_of(model: type[models.Model]) -> str:
    """The table's name with no quotes. One in another schema is `schema.table`."""
    return model._meta.db_table.replace('"', "")


def key_fields(model: type[models.Model]) -> list[models.Field[Any, Any]]:
    fields: list[Any] = list(model._meta.pk_fields)
    # A child of an inherited table is known by its parent's key.
    while fields[0].remote_field and fields[0].remote_field.parent_link:
        fields = [fields[0].target_field]
    return fields
