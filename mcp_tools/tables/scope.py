"""A host's queryset, reduced to the one thing that it decides: which rows."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.expressions import Col
from django.db.models.sql.datastructures import Join
from django.db.models.sql.query import Query


def each_row_once(scope: QuerySet[Any]) -> QuerySet[Any]:
    """The same rows, each once and in no order, ready to be filtered and selected from."""
    query = scope.query
    if _is_simple(query):
        return scope.order_by().select_related(None).prefetch_related(None).defer(None)
    everything: QuerySet[Any] = scope.model._base_manager.using(scope.db).order_by()
    return everything.filter(pk__in=scope.values("pk"))


def may_hide_rows(query: Query) -> bool:
    # Soft deletion has a query class of its own, which adds its filter while compiling.
    return bool(query.where) or type(query) is not Query or not _is_simple(query)


def multiplies_rows(query: Query) -> bool:
    return bool(query.extra_tables) or any(
        isinstance(join, Join)
        and (join.join_field.one_to_many or join.join_field.many_to_many)  # type: ignore[attr-defined]
        and query.alias_refcount[alias]
        for alias, join in query.alias_map.items()
    )


def fields_read(node: Any) -> set[Any]:
    """The fields that a query's conditions and annotations, or a resolved expression, read."""
    if isinstance(node, Col):
        return {node.target}
    if isinstance(node, Query):
        parts = [node.where, *node.annotations.values(), *node.select, *node.combined_queries]
    else:
        parts = node.get_source_expressions() if hasattr(node, "get_source_expressions") else []
    return set().union(*map(fields_read, parts))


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
