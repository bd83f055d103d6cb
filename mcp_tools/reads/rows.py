"""Reading rows as the caller sees them."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from django.db.models import F, OrderBy, QuerySet, TextField
from django.db.models.functions import Left
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.policy.access import Access
from mcp_tools.policy.relations import Relation, relations_of
from mcp_tools.policy.tables import Table
from mcp_tools.reads.paths import Path, resolve
from mcp_tools.reads.values import parse_for
from mcp_tools.tools.base import Call
from mcp_tools.tools.sizes import ResultSize


def with_key(table: Table, key: Any) -> QuerySet[Any]:
    """The caller's row with this id, which is a list where the key has several columns."""
    values = key if isinstance(key, list) else [key]
    if not table.key or len(values) != len(table.key):
        message = _("The id is made of: %(columns)s.")
        columns = ", ".join(column.name for column in table.key)
        raise ToolError(message % {"columns": columns}, "invalid_arguments")
    pairs = zip(table.key, values, strict=True)
    return table.rows().filter(**{column.alias: parse_for(column, item) for column, item in pairs})


def not_found(table: Table) -> ToolError:
    message = _("There is no %(model)s with that id among those that you may see.")
    return ToolError(message % {"model": table.model._meta.verbose_name}, "not_found")


def ordering(access: Access, table: Table, names: Sequence[str]) -> list[OrderBy]:
    """Nulls come last on every database, and the key breaks ties, so that pages never overlap."""
    if not names:
        # The model's own order would tell of a hidden field that it sorts by.
        default = [name for name in table.model._meta.ordering or () if isinstance(name, str)]
        names = [name for name in default if name.removeprefix("-") in table.columns]
    order = []
    for name in names:
        value = resolve(access, table, name.strip().removeprefix("-")).value()
        order.append(OrderBy(value, descending=name.strip().startswith("-"), nulls_last=True))
    return order + [value.asc() for value in table.neutral_order]


def read(
    call: Call, table: Table, rows: QuerySet[Any], names: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """The named fields of these rows; by default all that the caller sees."""
    access = call.caller.access
    lists = _many_to_many(call, table)
    names = list(dict.fromkeys(names or [*table.columns, *lists]))
    single = [name for name in names if name not in lists]
    paths = [resolve(access, table, name) for name in single]
    size = ResultSize(call)
    values = [_within(size.max_cell + 1, path) for path in paths]
    lists = {name: relation for name, relation in lists.items() if name in names}
    values += [F(relation.local) for relation in lists.values()]

    found = []
    for cells in _fetch(rows, values):
        found.append(dict(zip([*single, *lists], cells, strict=True)))
        size.add_row(found[-1].items())
    for path in paths:
        if path.column and path.column.annotation and path.column.type == "decimal":
            _round_to_field(found, path.name, path.column.value_field)
    for name, relation in lists.items():
        related = _related_keys(relation, [row[name] for row in found])
        for row in found:
            row[name] = related.get(row[name], [])
    return [{name: row[name] for name in names} for row in found]


def _within(length: int, path: Path) -> Any:
    """The database cuts a long text just past the limit, so that no larger one is ever loaded."""
    if path.column and type(path.column.value_field) is TextField:
        return Left(path.value(), length)
    return path.value()


def _fetch(rows: QuerySet[Any], values: list[Any]) -> Iterable[tuple[Any, ...]]:
    selected = {f"mcp_cell_{index}": value for index, value in enumerate(values)}
    fetched: Iterable[tuple[Any, ...]] = rows.annotate(**selected).values_list(*selected)
    return fetched


def _round_to_field(rows: list[dict[str, Any]], name: str, field: Any) -> None:
    """SQLite computes decimals as floats, and Django rounds only those that are stored."""
    if field.decimal_places is not None:
        for row in rows:
            if row[name] is not None:
                row[name] = Decimal(f"{row[name]:.{field.decimal_places}f}")


def _many_to_many(call: Call, table: Table) -> dict[str, Relation]:
    fields = table.model._meta.many_to_many
    if not fields or table.manifest is None:
        return {}
    listed = set(table.manifest.get_fields(call.caller)) - set(
        table.manifest.get_masked(call.caller)
    )
    relations = relations_of(call.caller.access, table)
    return {f.name: relations[f.name] for f in fields if f.name in listed and f.name in relations}


def _related_keys(relation: Relation, keys: list[Any]) -> dict[Any, list[Any]]:
    assert relation.link
    pairs, near, far = relation.link
    visible = {f"{near}__in": keys, f"{far}__in": relation.target.rows().values(relation.remote)}
    related: dict[Any, list[Any]] = {}
    for source, target in pairs.rows().filter(**visible).order_by(far).values_list(near, far):
        related.setdefault(source, []).append(target)
    return related
