"""The model rows behind a viewset's write."""

from collections.abc import Iterable
from typing import Any

from django.db import connections
from django.db.models import Model
from django.utils.text import Truncator

from mcp_tools.derived.viewsets.base import ViewSetTool
from mcp_tools.derived.viewsets.endpoint import model_of
from mcp_tools.tables.columns import currency_field
from mcp_tools.tables.manifest import WholeModel
from mcp_tools.tools.base import Call
from mcp_tools.writes.change_log import add_to_admin_history
from mcp_tools.writes.labels import MAX_LABEL_CHARS, NAMING_FIELDS
from mcp_tools.writes.target import Target


def locked_row(view: Any) -> Any:
    """On approval nobody else may change the row between its check and its write."""
    row = view.get_object() if hasattr(view, "get_object") else None
    if isinstance(row, Model) and connections[row._state.db or "default"].in_atomic_block:
        rows = type(row)._base_manager.using(row._state.db)
        list(rows.select_for_update().filter(pk=row.pk).order_by().values("pk"))
        return view.get_object()
    return row


def name_of(shown: dict[str, Any], key: Any) -> str:
    """Name a record from what the serializer shows, since `str(row)` may hold more."""
    name = next(filter(None, map(shown.get, NAMING_FIELDS)), "" if key is None else f"#{key}")
    return Truncator(" ".join(str(name).split())).chars(MAX_LABEL_CHARS)


def seen_fields(row: Any, serializer: Any) -> Any:
    """What a card's fingerprint covers: the serializer's stored fields, or all if there is none."""
    if serializer is None or not isinstance(row, Model):
        return row
    sources = {field.source.partition(".")[0] for field in serializer.fields.values()}
    stored = [f for f in row._meta.concrete_fields if sources & {f.name, f.attname}]
    stored += filter(None, [currency_field(field) for field in stored])
    return [row.pk, [field.value_to_string(row) for field in stored]]


def add_to_history(
    call: Call, tool: ViewSetTool, pk: Any, shown: dict[str, Any], changed: Iterable[str] = ()
) -> None:
    model = model_of(tool.endpoint.viewset)
    if model and pk is not None:
        target = Target(call.caller, WholeModel(model))
        fields = [name for name in changed if name in target.stored | target.links]
        add_to_admin_history(target, tool.verb, pk, name_of(shown, pk), fields)
