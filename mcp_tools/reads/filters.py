"""Filters and search. A relation is crossed by a sub-query over the rows that the caller sees."""

import re
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

from django.db import connections
from django.db.models import Exists, Q, QuerySet
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.policy.access import Access
from mcp_tools.reads.paths import COMPARISONS, TEXT_LOOKUPS, Path, resolve, unknown_lookup
from mcp_tools.reads.search import Search, search_for
from mcp_tools.reads.values import is_bare_date, parse_as, parse_for
from mcp_tools.tables import refusals
from mcp_tools.tables.columns import Column, ColumnType
from mcp_tools.tables.table import Table

ARRAY_LOOKUPS = ["exact", "isnull", "contains", "contained_by", "overlap"]
DATE_PARTS = ["year", "quarter", "month", "week", "day", "iso_week_day", "week_day"]
PARTS: dict[str, list[str]] = {"date": DATE_PARTS, "datetime": ["date", *DATE_PARTS, "hour"]}
MAX_LIST_VALUES = 1000
# SQLite refuses a long pattern only on reaching a row, which may be a hidden one.
MAX_PATTERN_CHARS = 2000
# SQLite's LIKE knows the case of ASCII letters only. Its REGEXP is Python's, which knows all.
_PATTERNS = {"iexact": r"\A{}\Z", "icontains": "{}", "istartswith": r"\A{}", "iendswith": r"{}\Z"}

Filter = tuple[Path, Any]


def matching(
    access: Access, table: Table, filters: dict[str, Any], search: str | Search
) -> QuerySet[Any]:
    conditions = [(resolve(access, table, name), value) for name, value in filters.items()]
    if isinstance(search, str):
        search = search_for(access, table, search)
    rows = _rows(table, [*(path for path, _value in conditions), *search.paths])
    rows = rows.filter(_all_of(conditions))
    if search.found is not None:
        return rows.filter(pk__in=search.found.values("pk"))
    for word in search.words:
        rows = rows.filter(reduce(or_, (_all_of([(path, word)]) for path in search.paths)))
    return rows


def _rows(table: Table, paths: list[Path]) -> QuerySet[Any]:
    return table.rows(path.column for path in paths if path.column and not path.hops)


def _all_of(filters: list[Filter]) -> Q:
    condition = Q()
    # As in Django, filters that cross one relation must hold for the same related row.
    crossing: dict[str, list[Filter]] = {}
    for path, value in filters:
        if not path.hops:
            assert path.column
            condition &= compare(path, path.column, value)
        elif _asks_for_absence(path, value):
            present = replace(path, rest=(*path.rest[:-1], "isnull"))
            condition &= ~_crossing([(present, False)])
        else:
            crossing.setdefault(path.hops[0][0], []).append((path, value))
    for group in crossing.values():
        condition &= _crossing(group)
    return condition


def _crossing(filters: list[Filter]) -> Q:
    relation = filters[0][0].hops[0][1]
    inner = []
    for path, value in filters:
        path = replace(path, hops=path.hops[1:])
        if path.column is None and not path.hops:
            if path.rest == ("isnull",):
                continue  # any related row will do
            if len(relation.target.key) != 1:
                raise unknown_lookup(path, ["isnull"])
            given = value if isinstance(value, list) else [value]
            name = relation.tag_name if all(isinstance(item, str) for item in given) else None
            path = replace(path, column=name or relation.target.key[0])
        inner.append((path, value))
    targets = _rows(relation.target, [path for path, _value in inner]).filter(_all_of(inner))
    return Q(Exists(relation.related(targets)))


def _asks_for_absence(path: Path, value: Any) -> bool:
    if path.rest == ("isnull",):
        return bool(parse_as("boolean", value, path.name))
    return value is None and path.rest in ((), ("exact",))


def compare(path: Path, column: Column, value: Any) -> Q:
    part, lookup = _split_lookup(path, column)
    if lookup == "isnull":
        return Q(**{f"{column.alias}__isnull": parse_as("boolean", value, path.name)})
    if value is None and lookup in ("exact", "ne"):
        return Q(**{f"{column.alias}__isnull": lookup == "exact"})
    # Empty text is not masked, so asking for it is true of the value.
    if not (column.is_masked and value == "" and lookup in ("exact", "ne")):
        replace(path, column=column).require_comparable()
    if column.is_converted and (part or lookup in TEXT_LOOKUPS):
        raise refusals.converted_value(column)
    if column.element and not part:
        items = _as_list(path, "in", value)
        return Q(**{f"{column.alias}__{lookup}": [parse_for(column.element, i) for i in items]})
    if lookup == "exact" and isinstance(value, list) and (part or column.type != "json"):
        lookup = "in"
    values = _as_list(path, lookup, value)
    if column.type == "datetime" and not part and all(map(is_bare_date, values)):
        part = "date"  # "until the 31st" includes the 31st
    if part or lookup in TEXT_LOOKUPS:
        kind: ColumnType = "date" if part == "date" else "integer" if part else "text"
        values = [parse_as(kind, item, path.name) for item in values]
    else:
        values = [parse_for(column, item) for item in values]
    if part == "year" and not all(1 < year < 9999 for year in values):
        raise ToolError(_("“%(name)s” takes a year.") % {"name": path.name}, "invalid_arguments")
    target = f"{column.alias}__{part}" if part else column.alias
    if lookup == "range":  # Django has none for a foreign key
        return Q(**{f"{target}__gte": values[0], f"{target}__lte": values[1]})
    if lookup == "ne":
        return ~Q(**{target: values[0]}) | Q(**{f"{column.alias}__isnull": True})
    if lookup in _PATTERNS and not values[0].isascii() and _is_on_sqlite(path):
        return Q(**{f"{target}__iregex": _PATTERNS[lookup].format(re.escape(values[0]))})
    return Q(**{f"{target}__{lookup}": values if lookup == "in" else values[0]})


def _is_on_sqlite(path: Path) -> bool:
    return path.table is not None and connections[path.table.database].vendor == "sqlite"


def _split_lookup(path: Path, column: Column) -> tuple[str, str]:
    parts = ["len"] if column.is_array else PARTS.get(column.type, [])
    rest = list(path.rest)
    part = rest.pop(0) if rest and rest[0] in parts else ""
    if column.is_masked:
        if set(rest) - {"exact", "ne", "isnull"}:
            raise refusals.masked_value(column, path.table)
        valid = COMPARISONS
    elif column.type == "json" and not part:
        valid = ARRAY_LOOKUPS if column.is_array else ["exact", "isnull"]
    else:
        is_text = column.type in ("text", "integer") and not column.field.is_relation
        valid = COMPARISONS + TEXT_LOOKUPS if is_text else COMPARISONS
    lookup = "__".join(rest) or "exact"
    if lookup not in valid:
        raise unknown_lookup(path, valid + parts)
    return part, lookup


def _as_list(path: Path, lookup: str, value: Any) -> list[Any]:
    values = value if lookup in ("in", "range") and isinstance(value, list) else [value]
    if lookup == "range" and len(values) != 2:
        message = _("“%(name)s” takes a list of two values.") % {"name": path.name}
        raise ToolError(message, "invalid_arguments")
    if len(values) > MAX_LIST_VALUES:
        message = _("“%(name)s” takes at most %(limit)d values.")
        named = {"name": path.name, "limit": MAX_LIST_VALUES}
        raise ToolError(message % named, "invalid_arguments")
    if lookup in TEXT_LOOKUPS and len(str(value)) > MAX_PATTERN_CHARS:
        message = _("“%(name)s” takes at most %(limit)d characters.")
        named = {"name": path.name, "limit": MAX_PATTERN_CHARS}
        raise ToolError(message % named, "invalid_arguments")
    return values
