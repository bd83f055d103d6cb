"""The other rows that a viewset's write touches, held to what the caller's tools show of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Model
from django.utils.translation import gettext as _

from mcp_tools.caller import Caller
from mcp_tools.derived.viewsets.endpoint import model_of
from mcp_tools.derived.viewsets.reads import ListTool
from mcp_tools.errors import ToolError
from mcp_tools.tools.base import ModelTool, Tool
from mcp_tools.writes import deletion
from mcp_tools.writes.inputs import invalid, no_such_key
from mcp_tools.writes.target import KEYS_PER_QUERY, visible_keys


@dataclass
class Cascade:
    effects: list[str] = field(default_factory=list)
    shown: list[Any] = field(default_factory=list)  # what the card must still be true of


def cascade_of(caller: Caller, row: Any) -> Cascade:
    """What goes with the row. Where no tool says who may see those, only their kind is told."""
    cascade = Cascade()
    if not isinstance(row, Model):
        return cascade
    collector = deletion.collect(row, row._state.db or "default")
    if collector.protected:
        raise ToolError(_("This cannot be deleted while other records need it."), "protected")
    for model, rows in deletion.taken_with(row, collector).items():
        records, keys = model._meta.verbose_name_plural, [other.pk for other in rows]
        if tools := _list_tools(caller, model):
            if len(_visible(caller, tools, model, keys)) < len(keys):
                raise deletion.hidden_rows_depend()
            records = deletion.describe(caller.access.table(model), rows)
        cascade.effects.append(_("Also deletes %(records)s.") % {"records": records})
        cascade.shown.append([model._meta.label, keys if tools else None])
    return cascade


def require_visible_keys(caller: Caller, serializer: Any) -> None:
    """A serializer's relation takes any row unless it is told otherwise, as few are."""
    for name, relation in serializer.fields.items():
        rows = _as_rows(serializer.validated_data.get(relation.source))
        if not rows or name not in serializer.initial_data:
            continue
        kept = [caller.user, *_as_rows(getattr(serializer.instance, relation.source, None))]
        model, keys = type(rows[0]), [row.pk for row in rows if row not in kept]
        # Where the caller lists none of a model, the API alone knows what they may point at.
        if tools := list(filter(caller.access.permits, _list_tools(caller, model))):
            for key in set(keys) - _visible(caller, tools, model, keys):
                raise invalid({name: [no_such_key(model, key)]})


def _as_rows(value: Any) -> list[Any]:
    items = value.all() if hasattr(value, "all") else value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, Model)]


def _list_tools(caller: Caller, model: Any) -> list[Tool]:
    def lists(tool: Tool) -> Any:
        if isinstance(tool, ListTool) and hasattr(tool.endpoint.viewset, "get_queryset"):
            return model_of(tool.endpoint.viewset)
        return tool.manifest.model if isinstance(tool, ModelTool) else None

    return [
        tool
        for tool in caller.access.known.values()
        if (listed := lists(tool)) and listed._meta.db_table == model._meta.db_table
    ]


def _visible(caller: Caller, tools: Iterable[Tool], model: Any, keys: list[Any]) -> set[Any]:
    found = visible_keys(caller.access.table(model), "pk", keys)
    for tool in tools:
        if isinstance(tool, ListTool) and caller.access.permits(tool):
            view = tool.endpoint.admitted_view(caller)
            rows = view.filter_queryset(view.get_queryset())
            for start in range(0, len(keys), KEYS_PER_QUERY):
                some = rows.filter(pk__in=keys[start : start + KEYS_PER_QUERY])
                found.update(some.values_list("pk", flat=True))
    return found
