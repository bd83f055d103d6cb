"""The model rows behind a viewset's write."""

from collections.abc import Iterable
from typing import Any

from django.contrib.admin.utils import NestedObjects
from django.db import connections
from django.db.models import Model
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from mcp_tools.derived.viewsets.base import ViewSetTool, model_of
from mcp_tools.errors import ToolError
from mcp_tools.manifest import WholeModel
from mcp_tools.tools.base import Call, ModelTool
from mcp_tools.writes.history import add_to_admin_history
from mcp_tools.writes.labels import MAX_LABEL_CHARS, NAMING_FIELDS
from mcp_tools.writes.target import Target, visible_keys


def locked_row(view: Any) -> Any:
    """On approval nobody else may change the row between its check and its write."""
    row = view.get_object() if hasattr(view, "get_object") else None
    if isinstance(row, Model) and connections[row._state.db or "default"].in_atomic_block:
        rows = type(row)._base_manager.using(row._state.db)
        list(rows.select_for_update().filter(pk=row.pk).order_by().values("pk"))
        return view.get_object()
    return row


def name_of(shown: dict[str, Any], key: Any) -> str:
    """From what the serializer shows, since `str(row)` may hold more."""
    name = next(filter(None, map(shown.get, NAMING_FIELDS)), "" if key is None else f"#{key}")
    return Truncator(" ".join(str(name).split())).chars(MAX_LABEL_CHARS)


def cascade_of(call: Call, row: Any) -> list[str]:
    """What goes with the row. Where no table says who may see those, only their kind is told."""
    if not isinstance(row, Model):
        return []
    collector: Any = NestedObjects(using=row._state.db or "default", origin=row)
    collector.collect([row])
    if collector.protected:
        raise ToolError(_("This cannot be deleted while other records need it."), "protected")
    access = call.caller.access
    exposed = {tool.manifest.model for tool in access.known.values() if isinstance(tool, ModelTool)}
    effects = []
    for model, found in collector.data.items():
        keys = [other.pk for other in found if other != row]
        if not keys or model._meta.auto_created or model in row._meta.get_parent_list():
            continue
        records = model._meta.verbose_name_plural
        if model in exposed:
            if len(visible_keys(access.table(model), "pk", keys)) < len(keys):
                text = _(
                    "This cannot be deleted, because records that you may not see depend on it."
                )
                raise ToolError(text, "not_permitted")
            records = f"{len(keys)} {model._meta.verbose_name if len(keys) == 1 else records}"
        effects.append(_("Also deletes %(records)s.") % {"records": records})
    return effects


def add_to_history(
    call: Call, tool: ViewSetTool, pk: Any, shown: dict[str, Any], changed: Iterable[str] = ()
) -> None:
    model = model_of(tool.endpoint.viewset)
    if model and pk is not None:
        target = Target(call.caller, WholeModel(model))
        fields = [name for name in changed if name in target.stored | target.links]
        add_to_admin_history(target, tool.verb, pk, name_of(shown, pk), fields)
