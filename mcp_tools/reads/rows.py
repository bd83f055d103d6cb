"""Reading rows as the caller sees them."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing
from copy import copy
from dataclasses import replace
from decimal import Decimal
from typing import Any

from django.db.models import ExpressionWrapper, F, OrderBy, OuterRef, QuerySet, Subquery, TextField
from django.db.models.functions import Left
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.internals.batches import through_cursor
from mcp_tools.policy.access import Access
from mcp_tools.policy.relations import Relation, relations_of
from mcp_tools.reads.paths import Path, resolve
from mcp_tools.reads.values import parse_for
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table
from mcp_tools.tools.base import Call
from mcp_tools.tools.sizes import ResultSize
from mcp_tools.tools.spool import PART_ROWS, shaped

logger = logging.getLogger("mcp_tools")


def with_key(table: Table, key: Any) -> QuerySet[Any]:
    """The caller's row with this id, which is a list where the key has several columns."""
    pairs = zip(table.key, key_parts(table.key, key), strict=True)
    return table.rows().filter(**{column.alias: value for column, value in pairs})


def key_parts(columns: Sequence[Column], key: Any) -> list[Any]:
    values = key if isinstance(key, list) else [key]
    if not columns or len(values) != len(columns):
        message = _("The id is made of: %(columns)s.")
        names = ", ".join(column.name for column in columns)
        raise ToolError(message % {"columns": names}, "invalid_arguments")
    return [parse_for(column, item) for column, item in zip(columns, values, strict=True)]


def not_found(table: Table) -> ToolError:
    message = _("There is no %(model)s with that id among those that you may see.")
    return ToolError(message % {"model": table.model._meta.verbose_name}, "not_found")


def ordering(access: Access, table: Table, names: Sequence[str]) -> list[OrderBy]:
    """Nulls come last on every database, and the key breaks ties, so that pages never overlap."""
    if not names:
        # The model's own order would tell of a hidden field that it sorts by.
        default = [name for name in table.model._meta.ordering or () if isinstance(name, str)]
        sortable = [name for name, column in table.columns.items() if column.is_comparable]
        names = [name for name in default if name.removeprefix("-") in sortable]
    order = []
    for name in names:
        path = resolve(access, table, name.strip().removeprefix("-"))
        value = path.value()
        path.require_comparable()
        order.append(OrderBy(value, descending=name.strip().startswith("-"), nulls_last=True))
    return order + [value.asc() for value in table.neutral_order]


def read(
    call: Call, table: Table, rows: QuerySet[Any], names: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """The named fields of these rows; by default all that the caller sees."""
    access = call.caller.access
    lists = _many_to_many(call, table)
    names = list(dict.fromkeys(names or [*table.columns, *lists]))
    paths = [resolve(access, table, name) for name in names if name not in lists]
    for path in list(paths):
        if path.column and (currency := path.column.currency):
            name = "__".join([*(hop for hop, _relation in path.hops), currency.name])
            if name not in names:
                names.insert(names.index(path.name) + 1, name)
                paths.append(replace(path, name=name, column=currency))
    single = [path.name for path in paths]
    size = ResultSize(call)
    values = [_cell(size.max_cell + 1, path) for path in paths]
    lists = {name: relation for name, relation in lists.items() if name in names}
    values += [F(relation.local) for relation in lists.values()]

    def measured(cells: tuple[Any, ...]) -> dict[str, Any]:
        row = dict(zip([*single, *lists], cells, strict=True))
        size.add_row(row.items())
        return row

    def completed(found: list[dict[str, Any]]) -> list[dict[str, Any]]:
        for path in paths:
            column = path.column
            if column and column.type == "decimal" and not column.is_converted:
                _round_to_field(found, path.name, column.value_field)
        for name, relation in lists.items():
            related = _related_keys(relation, [row[name] for row in found])
            for row in found:
                row[name] = related.get(row[name], [])
        return [{name: row[name] for name in names} for row in found]

    with closing(_fetch(call, rows, values)) as fetched:
        return shaped(call.spool, map(measured, fetched), completed)


def _cell(length: int, path: Path) -> Any:
    """The database cuts a long text just past the limit, so that no larger one is ever loaded."""
    value = path.value()
    assert path.column
    if path.column.is_converted:
        return ExpressionWrapper(value, _forgiving(path.column.value_field))
    return Left(value, length) if type(path.column.value_field) is TextField else value


def _forgiving(field: Any) -> Any:
    """The field, but a value that it fails to read, as after a change of key, costs one cell."""

    def convert(value: Any, expression: Any, connection: Any) -> Any:
        try:
            for converter in field.get_db_converters(connection):
                value = converter(value, expression, connection)
        except Exception:
            logger.warning("The field %s failed to read a stored value.", field, exc_info=True)
            return _("(the site cannot read this value)")
        return value

    forgiving = copy(field)
    forgiving.get_db_converters = lambda connection: [convert]
    return forgiving


def _fetch(call: Call, rows: QuerySet[Any], values: list[Any]) -> Generator[tuple[Any, ...]]:
    selected = {f"mcp_cell_{index}": value for index, value in enumerate(values)}
    fetched = rows.annotate(**selected).values_list(*selected)
    yield from through_cursor(fetched, PART_ROWS) if call.spool else fetched


def _round_to_field(rows: list[dict[str, Any]], name: str, field: Any) -> None:
    """SQLite computes decimals as floats, and Django rounds only those that are stored."""
    if field.decimal_places is not None:
        for row in rows:
            if row[name] is not None:
                row[name] = Decimal(f"{row[name]:.{field.decimal_places}f}")


def _many_to_many(call: Call, table: Table) -> dict[str, Relation]:
    fields, manifest = table.model._meta.many_to_many, table.manifest
    if not fields or manifest is None:
        return {}
    shown = [field.name for field in fields if manifest.shows_link(call.caller, field)]
    relations = relations_of(call.caller.access, table)
    return {name: relations[name] for name in shown if name in relations}


def _related_keys(relation: Relation, keys: list[Any]) -> dict[Any, list[Any]]:
    """The keys of each row's related rows, or the names of its tags."""
    assert relation.link
    pairs, near, far = relation.link
    targets = relation.target.rows()
    visible = {f"{near}__in": keys, f"{far}__in": targets.values(relation.remote)}
    shown: Any = F(far)
    if relation.tag_name:
        tag = targets.filter(**{relation.remote: OuterRef(far)})
        shown = Subquery(tag.values_list(relation.tag_name.expression))
    related: dict[Any, list[Any]] = {}
    for source, target in pairs.rows().filter(**visible).order_by(shown).values_list(near, shown):
        related.setdefault(source, []).append(target)
    return related
