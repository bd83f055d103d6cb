"""Whether a table's scope follows from that of a table which it is joined to.

Most scopes of a child only repeat its parent's: a line is visible if its invoice is. Where a query
joins the two, checking both costs as much again and misleads the planner. Whatever is not
understood here counts as not implied, and so keeps its scope.
"""

from collections.abc import Hashable
from typing import Any

from django.db import models
from django.db.models.expressions import Col
from django.db.models.lookups import Exact, In
from django.db.models.sql import Query

from mcp_tools.tables.table import Table

Path = tuple[Any, ...]  # foreign keys, and then a field
Condition = tuple[Path, Hashable]
_EXISTS = "exists"


class _Unknown(Exception):
    pass


def is_implied(table: Table, key: Any, other: Table, other_field: Any) -> bool:
    """Whether a row is visible if its foreign key equals that field of a visible row of `other`."""
    try:
        needed = _conditions(table.rows().query, strict=True)
        given = _conditions(other.rows().query, strict=False)
    except _Unknown:
        return False
    if other_field == key.target_field:
        known = _behind((key,), given)
    elif other_field.is_relation and other_field.target_field == key.target_field:  # a sibling
        known = {((key, *path[1:]), test) for path, test in given if path[0] == other_field}
    else:
        return False
    return bool(needed) and needed <= known


def _behind(path: Path, conditions: set[Condition]) -> set[Condition]:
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
        raise _Unknown
    found: set[Condition] = set()
    for test in where.children:
        try:
            found |= _condition(query, test, strict)
        except _Unknown:
            if strict:
                raise
    if strict:  # an inner join is a condition too
        joined = (alias for alias, count in query.alias_refcount.items() if count)
        paths = {_path(query, alias) for alias in joined}
        walked = {path[:length] for path, _test in found for length in range(len(path))}
        if query.extra_tables or paths - walked - {()}:
            raise _Unknown
    return found


def _condition(query: Query, test: Any, strict: bool) -> set[Condition]:
    is_usual = isinstance(test, Exact | In) and type(test).__module__.startswith("django.")
    if not (is_usual and type(test.lhs) is Col):
        raise _Unknown
    field, value = test.lhs.target, test.rhs
    path = (*_path(query, test.lhs.alias), field)
    if not isinstance(value, Query):
        values = list(value) if isinstance(test, In) and test.rhs_is_direct_value() else [value]
        if not all(isinstance(each, Hashable) and not hasattr(each, "as_sql") for each in values):
            raise _Unknown
        return {(path, frozenset((type(each), each) for each in values))}
    selected: Any = value.select[0] if len(value.select) == 1 else None
    is_key = type(selected) is Col and selected.target == getattr(field, "target_field", None)
    if not (isinstance(test, In) and is_key and _path(value, selected.alias) == ()):
        raise _Unknown
    return _behind(path, _conditions(value, strict=strict))


def _path(query: Query, alias: str) -> Path:
    """The foreign keys that lead from the query's model to one of its tables."""
    if alias not in query.alias_map:  # it is an enclosing query's
        raise _Unknown
    join: Any = query.alias_map[alias]
    if join.parent_alias is None:
        return ()
    if type(join.join_field) not in (models.ForeignKey, models.OneToOneField):
        raise _Unknown
    if join.filtered_relation:
        raise _Unknown
    return (*_path(query, join.parent_alias), join.join_field)
