"""What is kept of a write so that it can be undone, and whether its row is still as it was left.

A reversal is `{tool, id, fingerprint}`, with the old `values` of a change or the `dependants` that
a new row began with. It holds masked values in full, so it never leaves the server.
"""

from typing import Any

from django.utils.translation import gettext as _

from mcp_tools.encoding import to_json
from mcp_tools.errors import ToolError
from mcp_tools.tables.translations import is_translated
from mcp_tools.writes.deletion import collect
from mcp_tools.writes.drafts import changed_since, fingerprint_row
from mcp_tools.writes.target import Target


def of_change(target: Target, tool: str, row: Any, old: dict[str, Any]) -> dict[str, Any]:
    # A translated field may have shown a fallback, so the field of its language is restored.
    originals = [original for name, original in target.translations.items() if name in old]
    repeated = [name for name in originals if name in old and is_translated(target.stored[name])]
    values = {name: to_json(value) for name, value in old.items() if name not in repeated}
    fingerprint = fingerprint_row(target, row, values)
    return {"tool": tool, "id": to_json(row.pk), "fingerprint": fingerprint, "values": values}


def of_creation(target: Target, row: Any, dependants: list[str]) -> dict[str, Any]:
    return {
        "tool": target.tool_name("delete"),
        "id": to_json(row.pk),
        "fingerprint": fingerprint_row(target, row, ()),
        "dependants": dependants,
    }


def require_as_created(target: Target, obj: Any, reversal: dict[str, Any]) -> None:
    if fingerprint_row(target, obj, ()) != reversal["fingerprint"]:
        raise changed_since()
    if not set(dependants_of(obj, target.database)) <= set(reversal["dependants"]):
        raise ToolError(_("Other records have come to depend on it."), "stale")


def dependants_of(obj: Any, database: str) -> list[str]:
    """Every row that deleting this one would take, change or be stopped by, and its links."""
    collector = collect(obj, database)
    batches = [batch for found in collector.field_updates.values() for batch in found]
    rows = [row for batch in (*collector.data.values(), *batches) for row in batch]
    others = [row for row in (*rows, *collector.protected) if not _is_part_of(obj, row)]
    return sorted({f"{row._meta.label}:{row.pk}" for row in others})


def _is_part_of(obj: Any, row: Any) -> bool:
    return isinstance(obj, row._meta.concrete_model) and row.pk == obj.pk
