"""A queryset's conditions as pairs of a path and its allowed values."""

from collections.abc import Hashable
from typing import Any

from django.db import models
from django.db.models.expressions import Col
from django.db.models.lookups import Exact, In
from django.db.models.sql import Query

Path = tuple[Any, ...]  # foreign keys, and then a field
Condition = tuple[Path, Hashable]
_EXISTS = "exists"


class NotUnderstood(Exception):
    pass


def conditions_of(rows: models.QuerySet[Any], *, strict: bool) -> set[Condition]:
    return _conditions(rows.query, strict=strict)


def behind(path: Path, conditions: set[Condition]) -> set[Condition]:
    """The same conditions, on the row that this path leads to."""
    return {(path, _EXISTS), *(((*path, *rest), test) for rest, test in conditions)}


def _conditions(query: Query, *, strict: bool) -> set[Condition]:
    """What the query requires of a row: all of it if `strict`, and otherwise at least a part."""
    where = query.where
    is_plain = not (query.annotations or query.combinator or query.extra or query.is_sliced)
    is_plain &= not query.distinct_fields
    # A subclass may add to its conditions while it is compiled, as soft deletion does.
    if (
        type(query) is not Query
        or not is_plain
        or (where.connector, where.negated) != ("AND", False)
    ):
        raise NotUnderstood
    found: set[Condition] = set()
    for test in where.children:
        try:
            found |= _condition(query, test, strict)
        except NotUnderstood:
            if strict:
                raise
    if strict:  # an inner join is a condition too
        joined = (alias for alias, count in query.alias_refcount.items() if count)
        paths = {_path(query, alias) for alias in joined}
        walked = {path[:length] for path, _test in found for length in range(len(path))}
        if query.extra_tables or paths - walked - {()}:
            raise NotUnderstood
    return found


def _condition(query: Query, test: Any, strict: bool) -> set[Condition]:
    is_usual = isinstance(test, Exact | In) and type(test).__module__.startswith("django.")
    if not (is_usual and type(test.lhs) is Col):
        raise NotUnderstood
    field, value = test.lhs.target, test.rhs
    path = (*_path(query, test.lhs.alias), field)
    if not isinstance(value, Query):
        values = list(value) if isinstance(test, In) and test.rhs_is_direct_value() else [value]
        if not all(isinstance(each, Hashable) and not hasattr(each, "as_sql") for each in values):
            raise NotUnderstood
        return {(path, frozenset((type(each), each) for each in values))}
    selected: Any = value.select[0] if len(value.select) == 1 else None
    is_key = type(selected) is Col and selected.target == getattr(field, "target_field", None)
    if not (isinstance(test, In) and is_key and _path(value, selected.alias) == ()):
        raise NotUnderstood
    return behind(path, _conditions(value, strict=strict))


def _path(query: Query, alias: str) -> Path:
    """The foreign keys that lead from the query's model to one of its tables."""
    if alias not in query.alias_map:  # it is an enclosing query's
        raise NotUnderstood
    join: Any = query.alias_map[alias]
    if join.parent_alias is None:
        return ()
    if type(join.join_field) not in (models.ForeignKey, models.OneToOneField):
        raise NotUnderstood
    if join.filtered_relation:
        raise NotUnderstood
    return (*_path(query, join.parent_alias), join.join_field)
