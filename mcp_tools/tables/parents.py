"""A scope spreads along required keys: an invoice is visible only where its customer is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from django.db import models
from django.db.models import QuerySet

from mcp_tools.internals.queries import may_hide_rows
from mcp_tools.tables.proxies import rows_of_any
from mcp_tools.tables.table import Table

Model = type[models.Model]


def required_keys(model: Model) -> Iterator[Any]:
    for field in model._meta.concrete_fields:
        if isinstance(field, models.ForeignKey) and not field.null:
            yield field


class HasScope:
    """A tool with no manifest that decides which rows of a model a caller sees."""

    scoped_model: Model | None = None

    def rows_in_scope(self, caller: Any) -> QuerySet[Any]:
        raise NotImplementedError


class Parents:
    """Narrows rows to those whose parents one caller's scopes hold."""

    def __init__(self, views_of: Callable[[Model], list[Table]]) -> None:
        self._views_of = views_of
        self._narrowing: list[Any] = []  # required keys can lead back to where they began

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        model = rows.model
        if model._meta.proxy:
            # Not the concrete model's default manager, since a proxy is often made to undo that.
            for view in self._views_of(model._meta.concrete_model):
                if not view.model._meta.proxy and view.manifest and view.manifest.has_own_scope:
                    return self._within(rows, "pk", view.rows(), "pk")
        self._narrowing.append(model._meta.concrete_model)
        try:
            for key in required_keys(model):
                if key.related_model._meta.concrete_model not in self._narrowing:
                    parents = self._rows_of(key.related_model._meta.concrete_model)
                    rows = self._within(rows, key.attname, parents, key.target_field.attname)
        finally:
            self._narrowing.pop()
        return rows

    def _rows_of(self, model: Model) -> QuerySet[Any]:
        """A model that nothing exposes has no scope of its own, but passes its parents' on."""
        views = self._views_of(model)
        return rows_of_any(views) if views else self.narrow(model._base_manager.all())

    def _within(
        self, rows: QuerySet[Any], key: str, parents: QuerySet[Any], target: str
    ) -> QuerySet[Any]:
        if not may_hide_rows(parents):
            return rows
        keys = parents.values_list(target, flat=True)
        # A sub-query cannot reach another database.
        return rows.filter(**{f"{key}__in": keys if parents.db == rows.db else list(keys)})
