"""The model that a write is about, as its caller may see and touch it."""

from typing import Any

from django.db import connections, models
from django.db.models import QuerySet
from django.db.models.expressions import Combinable
from django.db.models.fields.files import FieldFile
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from mcp_tools.caller import Caller
from mcp_tools.errors import ToolError
from mcp_tools.manifest import ModelTools
from mcp_tools.policy.scope import each_row_once
from mcp_tools.policy.tables import Table
from mcp_tools.reads.rows import not_found, with_key
from mcp_tools.writes.keys import visible_keys


class Target:
    def __init__(self, caller: Caller, manifest: ModelTools) -> None:
        self.caller, self.manifest, self.model = caller, manifest, manifest.model
        self.table = caller.access.view(manifest)

    @cached_property
    def database(self) -> str:
        # A queryset that locks is routed as a write.
        return self.manifest.get_queryset(self.caller).select_for_update().db

    @cached_property
    def stored(self) -> dict[str, Any]:
        """The fields of the model's own table that the caller sees, masked or not."""
        columns = self.table.columns.values()
        return {c.name: c.field for c in columns if c.annotation is None and not c.field.generated}

    @cached_property
    def links(self) -> dict[str, Any]:
        """The many-to-many fields that the caller sees."""
        listed = set(self.manifest.get_fields(self.caller))
        listed -= set(self.manifest.get_masked(self.caller))
        fields: list[Any] = list(self.model._meta.many_to_many)
        return {
            field.name: field
            for field in fields
            if field.name in listed
            and isinstance(field, models.ManyToManyField)
            and field.remote_field.through._meta.auto_created  # type: ignore[union-attr]
            and self.caller.access.link(field)
        }

    def load(self, key: Any, verb: str) -> Any:
        """The caller's row with this id, locked if a transaction is open."""
        pk = with_key(self.table, key).using(self.database).values_list("pk", flat=True).first()
        rows = self.model._base_manager.using(self.database).order_by("pk")
        if connections[self.database].in_atomic_block:
            rows = rows.select_for_update()
        if pk is None or (obj := rows.filter(pk=pk).first()) is None:
            raise not_found(self.table)
        if not self.manifest.has_permission(self.caller, verb, obj):
            raise ToolError(_("You do not have permission to do this."), "not_permitted")
        return obj

    def in_scope(self, obj: Any) -> QuerySet[Any]:
        """The row, if the caller sees it now. The scope is asked anew, as it may list ids."""
        scope = self.manifest.get_queryset(self.caller).using(self.database)
        return each_row_once(scope).filter(pk=obj.pk)

    def values(self, obj: Any) -> dict[str, Any]:
        """The visible fields as the instance has them. Masks are still to be applied."""
        return {name: _plain(getattr(obj, field.attname)) for name, field in self.stored.items()}

    def linked(self, obj: Any, name: str) -> tuple[list[Any], list[Any]]:
        """The keys that a many-to-many field holds: the visible ones, and the hidden ones."""
        if obj._state.adding:
            return [], []
        keys = list(getattr(obj, name).order_by("pk").values_list("pk", flat=True))
        seen = visible_keys(self.caller.access.table(self.links[name].related_model), "pk", keys)
        return [key for key in keys if key in seen], [key for key in keys if key not in seen]


def seen_state(table: Table, row: Any) -> list[Any]:
    """For a card's fingerprint. Going stale over a hidden field would tell that it has changed."""
    stored = [column.field for column in table.columns.values() if column.annotation is None]
    return [table.db_name, row.pk, [field.value_to_string(row) for field in stored]]


def _plain(value: Any) -> Any:
    if isinstance(value, FieldFile):
        return value.name
    return None if isinstance(value, Combinable) else value  # a default that the database fills
