"""Filters and search. A relation is crossed by a sub-query over the rows that the caller sees."""

from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Exists, Q, QuerySet
from django.utils.text import smart_split, unescape_string_literal
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.policy.access import Access
from mcp_tools.policy.columns import Column, ColumnType
from mcp_tools.policy.tables import Table
from mcp_tools.reads.paths import COMPARISONS, Path, resolve, unknown_lookup
from mcp_tools.reads.values import is_bare_date, parse_as, parse_for

TEXT_LOOKUPS = ["iexact", "contains", "icontains"]
TEXT_LOOKUPS += ["startswith", "istartswith", "endswith", "iendswith"]
DATE_PARTS = ["year", "quarter", "month", "week", "day", "iso_week_day", "week_day"]
PARTS: dict[str, list[str]] = {"date": DATE_PARTS, "datetime": ["date", *DATE_PARTS, "hour"]}
MAX_LIST_VALUES = 1000
MAX_SEARCH_WORDS = 20
# SQLite refuses a long pattern only on reaching a row, which may be a hidden one.
MAX_PATTERN_CHARS = 2000

Filter = tuple[Path, Any]


def matching(access: Access, table: Table, filters: dict[str, Any], search: str) -> QuerySet[Any]:
    conditions = [(resolve(access, table, name), value) for name, value in filters.items()]
    searched = _search_paths(access, table) if search.strip() else []
    rows = _rows(table, [*(path for path, _value in conditions), *searched])
    rows = rows.filter(_all_of(conditions))
    for word in list(smart_split(search))[:MAX_SEARCH_WORDS]:
        if len(word) > 1 and word[0] in "\"'" and word[0] == word[-1]:
            word = unescape_string_literal(word)
        rows = rows.filter(reduce(or_, (_all_of([(path, word)]) for path in searched)))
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
            condition &= _compare(path, path.column, value)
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
            path = replace(path, column=relation.target.key[0])
        inner.append((path, value))
    targets = _rows(relation.target, [path for path, _value in inner]).filter(_all_of(inner))
    return Q(Exists(relation.related(targets)))


def _asks_for_absence(path: Path, value: Any) -> bool:
    if path.rest == ("isnull",):
        return bool(parse_as("boolean", value, path.name))
    return value is None and path.rest in ((), ("exact",))


def _compare(path: Path, column: Column, value: Any) -> Q:
    part, lookup = _split_lookup(path, column)
    if lookup == "isnull":
        return Q(**{f"{column.alias}__isnull": parse_as("boolean", value, path.name)})
    if value is None and lookup in ("exact", "ne"):
        return Q(**{f"{column.alias}__isnull": lookup == "exact"})
    if lookup == "exact" and isinstance(value, list) and column.type != "json":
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
    return Q(**{f"{target}__{lookup}": values if lookup == "in" else values[0]})


def _split_lookup(path: Path, column: Column) -> tuple[str, str]:
    parts = PARTS.get(column.type, [])
    rest = list(path.rest)
    part = rest.pop(0) if rest and rest[0] in parts else ""
    if column.type == "json":
        valid = ["exact", "isnull"]
    else:
        is_text = column.type == "text" and (column.is_masked or not column.field.is_relation)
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


_SEARCH_PREFIXES = {"^": "istartswith", "=": "iexact"}


def _search_paths(access: Access, table: Table) -> list[Path]:
    declared = table.manifest.get_search_fields(access.caller) if table.manifest else ()
    paths = []
    for name in declared or list(table.columns):
        try:
            path = resolve(access, table, name.lstrip("^=@"))
        except ToolError:
            continue  # this caller does not see that field
        column = path.column
        if column and column.type == "text" and not column.field.is_relation:
            own = path.rest[-1] if path.rest and path.rest[-1] in TEXT_LOOKUPS else "icontains"
            paths.append(replace(path, rest=(_SEARCH_PREFIXES.get(name[0], own),)))
    if not paths:
        raise ToolError(_("There is no text here to search. Use filters."), "invalid_arguments")
    return paths
