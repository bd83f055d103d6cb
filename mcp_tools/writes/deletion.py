"""All that a delete takes with it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.contrib.admin.utils import NestedObjects
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.tables.table import Table
from mcp_tools.tools.preview import fingerprint_of
from mcp_tools.writes.keys import visible_keys
from mcp_tools.writes.labels import label_of
from mcp_tools.writes.target import Target, seen_state

MAX_NAMES_SHOWN = 20


@dataclass
class Deletion:
    target: Target
    obj: Any
    effects: list[str]
    fingerprint: str
    taken: dict[Any, list[Any]]  # the rows that go with it, by model


def plan_deletion(target: Target, obj: Any) -> Deletion:
    collector = collect(obj, target.database)
    taken = cascaded_rows(obj, collector)
    tables = {model: _table_showing(target, rows) for model, rows in taken.items()}
    if collector.protected:
        blocking = [
            describe(_table_showing(target, rows), rows)
            for rows in _by_model(collector.protected).values()
        ]
        message = _("This cannot be deleted while other records need it: %(records)s.")
        raise ToolError(message % {"records": "; ".join(blocking)}, "protected")
    effects = []
    for model, rows in taken.items():
        _require_permission(target, tables[model], rows)
        effects.append(_("Also deletes %(records)s.") % {"records": describe(tables[model], rows)})
    everything = [row for rows in taken.values() for row in rows]
    effects += _changed_rows(target, collector, {obj, *everything})
    states = [seen_state(tables[type(row)], row) for row in everything]
    fingerprint = fingerprint_of(seen_state(target.table, obj), states)
    return Deletion(target, obj, effects, fingerprint, taken)


def collect(obj: Any, database: str) -> Any:
    collector = NestedObjects(using=database, origin=obj)
    collector.collect([obj])
    return collector


def hidden_rows_depend() -> ToolError:
    message = _("This cannot be deleted, because records that you may not see depend on it.")
    return ToolError(message, "not_permitted")


def cascaded_rows(obj: Any, collector: Any) -> dict[Any, list[Any]]:
    """The rows that go with this one, less many-to-many pairs, tags and its inherited parts."""
    rows = [row for found in collector.data.values() for row in found]
    parts = {(parent, row.pk) for row in rows for parent in row._meta.get_parent_list()}
    return _by_model(
        [
            row
            for row in rows
            if row != obj
            and not (row._meta.auto_created or hasattr(row, "tag_model"))
            and (type(row), row.pk) not in parts
        ]
    )


def _by_model(rows: Collection[Any]) -> dict[Any, list[Any]]:
    grouped: dict[Any, list[Any]] = {}
    for row in sorted(rows, key=lambda row: (row._meta.label, row.pk)):
        grouped.setdefault(type(row), []).append(row)
    return grouped


def _table_showing(target: Target, rows: list[Any]) -> Table:
    table = target.caller.access.table(type(rows[0]))
    if table and len(visible_keys(table, "pk", [row.pk for row in rows])) == len(rows):
        return table
    raise hidden_rows_depend()


def _require_permission(target: Target, table: Table, rows: list[Any]) -> None:
    """As in the admin, a cascade deletes nothing that the user could not delete directly."""
    assert table.manifest
    if not all(table.manifest.has_permission(target.caller, "delete", row) for row in rows):
        message = _("This would also delete %(records)s, which you may not delete.")
        raise ToolError(message % {"records": describe(table, rows)}, "not_permitted")


def _changed_rows(target: Target, collector: Any, deleted: set[Any]) -> list[str]:
    """The visible rows that stay, and lose their key to a deleted one."""
    effects = []
    for (field, _value), batches in collector.field_updates.items():
        table = target.caller.access.table(field.model)
        if table and table.plain_column(field):
            rows = {row.pk: row for batch in batches for row in batch if row not in deleted}
            if seen := [rows[pk] for pk in sorted(visible_keys(table, "pk", rows))]:
                named = {"field": field.verbose_name, "records": describe(table, seen)}
                effects.append(_("Resets “%(field)s” on %(records)s.") % named)
    return effects


def describe(table: Table | None, rows: list[Any]) -> str:
    """How many they are, and where a table shows them, their names."""
    meta = (table.model if table else rows[0])._meta
    counted = f"{len(rows)} {meta.verbose_name if len(rows) == 1 else meta.verbose_name_plural}"
    labels = [label_of(table, row) for row in rows[:MAX_NAMES_SHOWN]] if table else []
    names = ", ".join(filter(None, labels))
    more = ", …" if len(rows) > MAX_NAMES_SHOWN else ""
    return f"{counted} ({names}{more})" if names else counted
