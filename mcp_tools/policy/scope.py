"""A host's queryset, reduced to the one thing that it decides: which rows."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.sql.datastructures import Join
from django.db.models.sql.query import Query


def each_row_once(scope: QuerySet[Any]) -> QuerySet[Any]:
    """The same rows, each once and in no order, ready to be filtered and selected from."""
    query = scope.query
    if _is_simple(query):
        return scope.order_by().select_related(None).prefetch_related(None).defer(None)
    everything: QuerySet[Any] = scope.model._base_manager.using(scope.db).order_by()
    return everything.filter(pk__in=scope.values("pk"))


def multiplies_rows(query: Query) -> bool:
    return bool(query.extra_tables) or any(
        isinstance(join, Join)
        and (join.join_field.one_to_many or join.join_field.many_to_many)  # type: ignore[attr-defined]
        and query.alias_refcount[alias]
        for alias, join in query.alias_map.items()
    )


def _is_simple(query: Query) -> bool:
    return not (
        query.annotations
        or query.combinator
        or query.distinct
        or query.extra
        or query.is_sliced
        or query.select_for_update
        or query.values_select
        or multiplies_rows(query)
    )
