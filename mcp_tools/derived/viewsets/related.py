"""The other rows that a viewset's write touches, held to what the caller's tools show of them."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import Model
from django.utils.translation import gettext as _

from mcp_tools.caller import Caller
from mcp_tools.errors import ToolError
from mcp_tools.writes import deletion
from mcp_tools.writes.inputs import invalid, no_such_key
from mcp_tools.writes.keys import listed_keys, tools_showing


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
    for model, rows in deletion.cascaded_rows(row, collector).items():
        records, keys = model._meta.verbose_name_plural, [other.pk for other in rows]
        if is_exposed := bool(tools_showing(caller, model)):
            if not listed_keys(caller, model, "pk", keys).issuperset(keys):
                raise deletion.hidden_rows_depend()
            records = deletion.describe(caller.access.table(model), rows)
        cascade.effects.append(_("Also deletes %(records)s.") % {"records": records})
        cascade.shown.append([model._meta.label, keys if is_exposed else None])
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
        if any(map(caller.access.permits, tools_showing(caller, model))):
            for key in set(keys) - listed_keys(caller, model, "pk", keys):
                raise invalid({name: [no_such_key(model, key)]})


def _as_rows(value: Any) -> list[Any]:
    items = value.all() if hasattr(value, "all") else value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, Model)]
