"""A queryset's conditions as facts about rows, which can be compared with another's."""

from collections.abc import Hashable, Iterator
from typing import Any

from django.db.models import ForeignKey, Lookup, OneToOneField, QuerySet, lookups
from django.db.models.expressions import Col
from django.db.models.sql import Query
from django.db.models.sql.datastructures import BaseTable, Join
from django.db.models.sql.where import AND, WhereNode

# A row, by the way to it from the question's own: foreign keys, and (key, node) against one.
Place = tuple[Any, ...]


def facts_of(rows: QuerySet[Any], model: Any, place: Place) -> set[Hashable]:
    return set(_facts(rows.query, model, place))


def _follow(place: Place, key: Any) -> Place:
    leads_back = place and isinstance(place[-1], tuple) and place[-1][0] == key
    return place[:-1] if leads_back else (*place, key)


def is_key(field: Any) -> bool:
    """A subclass may add conditions of its own to a join."""
    return type(field) in (ForeignKey, OneToOneField)


def exists(place: Place) -> Hashable:
    return ("exists", place)


def _facts(query: Any, model: Any, place: Place) -> Iterator[Hashable]:
    """Together they are exactly the query's condition on the row at this place."""
    if not _is_plain(query) or query.model._meta.concrete_model is not model._meta.concrete_model:
        yield object()
        return
    places: dict[str, Place] = {}
    for alias, table in query.alias_map.items():
        if type(table) is BaseTable and not places:
            places[alias] = place
        elif not query.alias_refcount[alias]:
            continue
        elif (
            type(table) is Join
            and is_key(table.join_field)
            and table.parent_alias in places
            and not table.filtered_relation
        ):
            places[alias] = _follow(places[table.parent_alias], table.join_field)
            if table.join_type == "INNER JOIN":
                yield exists(places[alias])
        else:
            yield object()
    yield from _conditions(query.where, places)


def _is_plain(query: Any) -> bool:
    # A subclass may add a filter while it is compiled, as soft deletion does.
    return type(query) is Query and not (
        query.annotations
        or query.combinator
        or query.distinct_fields
        or query.extra
        or query.extra_tables
        or query.group_by
        or query.is_sliced
    )


def _conditions(where: Any, places: dict[str, Place]) -> Iterator[Hashable]:
    if type(where) is WhereNode and not where.negated and where.connector == AND:
        for child in where.children:
            yield from _conditions(child, places)
    elif _is_on_column(where, places) and isinstance(where.rhs, Query):
        yield from _among(where, places[where.lhs.alias])
    else:
        yield _whole(where, places)


def _among(lookup: Any, place: Place) -> Iterator[Hashable]:
    """`key IN (sub-query)` says that the row at the key exists, and meets the sub-query's terms."""
    key, query = lookup.lhs.target, lookup.rhs
    if not (isinstance(lookup, lookups.In) and is_key(key) and query.alias_map):
        yield object()
        return
    selected = query.select if query.has_select_fields else ()
    is_of_keys = (
        [(type(col), col.alias, col.target) for col in selected if isinstance(col, Col)]
        == [(Col, next(iter(query.alias_map)), key.target_field)]
        if query.has_select_fields
        else key.target_field.primary_key
    )
    if not is_of_keys or len(selected) > 1:
        yield object()
        return
    yield exists(_follow(place, key))
    yield from _facts(query, key.related_model, _follow(place, key))


def _whole(where: Any, places: dict[str, Place]) -> Any:
    if type(where) is WhereNode:
        return where.connector, where.negated, tuple(_whole(c, places) for c in where.children)
    if not _is_on_column(where, places):
        return object()
    values = tuple(where.rhs) if isinstance(where.rhs, list | tuple | set) else (where.rhs,)
    if any(hasattr(value, "resolve_expression") or not _is_hashable(value) for value in values):
        return object()
    typed = tuple((type(value), value) for value in values)
    return places[where.lhs.alias], where.lhs.target, type(where), type(where.rhs), typed


def _is_on_column(where: Any, places: dict[str, Place]) -> bool:
    return isinstance(where, Lookup) and type(where.lhs) is Col and where.lhs.alias in places


def _is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
