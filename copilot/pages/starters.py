"""Questions to start from: the host's own, or else made from what the caller sees."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools import Caller
from mcp_tools.tables.columns import Column
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tables.table import Table

PER_SECTION = 3


def model_starters(caller: Caller, manifest: ModelTools, verbs: Sequence[str]) -> list[Any]:
    if manifest.starters:
        return list(manifest.starters)
    meta = manifest.model._meta
    starters = []
    if "list" in verbs:
        table = caller.access.view(manifest)
        names = {"records": meta.verbose_name_plural}
        if category := _category(table):
            starters.append(_("Count the %(records)s by %(field)s") % _names(table, category))
        if _date(table):
            starters.append(_("Show the latest %(records)s") % names)
        starters.append(_("How many %(records)s are there?") % names)
    if "create" in verbs:
        starters[PER_SECTION - 1 :] = [_("Help me add: %(record)s") % {"record": meta.verbose_name}]
    return starters


def record_starters(caller: Caller, manifest: ModelTools) -> list[Any]:
    if manifest.record_starters:
        return list(manifest.record_starters)
    meta = manifest.model._meta
    related = dict.fromkeys(
        table.model._meta.verbose_name_plural
        for relation in meta.related_objects
        if (table := caller.access.table(relation.related_model))
        and relation.field.name in table.columns
    )
    listing = _("Show the %(records)s of this %(record)s")
    return [
        _("Summarize this %(record)s") % {"record": meta.verbose_name},
        *(listing % {"records": name, "record": meta.verbose_name} for name in related),
    ]


def chart_starters(tables: Sequence[Table]) -> list[str]:
    over_time = [
        _("Chart the %(records)s per month, by %(field)s") % _names(table, column)
        for table in tables
        if (column := _date(table))
    ]
    shares = [
        _("Chart the share of %(records)s by %(field)s") % _names(table, column)
        for table in tables
        if (column := _category(table))
    ]
    return [*shares[:1], *over_time[:1]]


def _category(table: Table) -> Column | None:
    return next((column for column in table.columns.values() if column.choices), None)


def _date(table: Table) -> Column | None:
    columns = (column for column in table.columns.values() if column.is_plain)
    return next((column for column in columns if column.type in ("date", "datetime")), None)


def _names(table: Table, column: Column) -> dict[str, Any]:
    field = column.field.verbose_name if column.is_plain else column.name
    return {"records": table.model._meta.verbose_name_plural, "field": field}
