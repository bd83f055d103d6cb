"""The model that a write is about, as its caller may see and touch it."""

from typing import Any

from django.db import connections
from django.db.models import QuerySet
from django.db.models.expressions import Combinable
from django.db.models.fields.files import FieldFile
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from mcp_tools.caller import Caller
from mcp_tools.encoding import to_json
from mcp_tools.errors import ToolError
from mcp_tools.internals.queries import each_row_once
from mcp_tools.reads.rows import not_found, with_key
from mcp_tools.tables.columns import currency_field
from mcp_tools.tables.links import is_tags
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tables.table import Table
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
        """The many-to-many fields and the fields of tags that the caller sees."""
        listed = set(self.manifest.get_fields(self.caller))
        listed -= set(self.manifest.get_masked(self.caller))
        fields: list[Any] = list(self.model._meta.many_to_many)
        return {
            field.name: field
            for field in fields
            if field.name in listed
            and self.caller.access.link(field, self.model)
            and (is_tags(field) or field.remote_field.through._meta.auto_created)
        }

    @cached_property
    def currencies(self) -> dict[str, str]:
        """For each amount of money that the caller sees, the name of its currency's field."""
        columns = self.table.columns.values()
        return {c.name: c.currency.name for c in columns if c.currency and c.name in self.stored}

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
        return {name: _value_of(obj, field) for name, field in self.stored.items()}

    def linked(self, obj: Any, name: str) -> tuple[list[Any], list[Any]]:
        """The keys that a many-to-many field holds, or the names of tags: visible, then hidden."""
        if obj._state.adding:
            return [], []
        field = self.links[name]
        by = "name" if is_tags(field) else "pk"
        keys = sorted(getattr(obj, name).values_list(by, flat=True))
        seen = visible_keys(self.caller.access.table(field.related_model), by, keys)
        return [key for key in keys if key in seen], [key for key in keys if key not in seen]


def seen_state(table: Table, row: Any) -> list[Any]:
    """What a card's fingerprint covers. Going stale over a hidden field would reveal a change."""
    stored = [column.field for column in table.columns.values() if column.annotation is None]
    return [table.db_name, row.pk, [field.value_to_string(row) for field in stored]]


def _value_of(obj: Any, field: Any) -> Any:
    value = getattr(obj, field.attname)
    if isinstance(value, Combinable):
        return None  # a default that the database fills
    if isinstance(value, FieldFile):
        return value.name
    if currency_field(field):
        return getattr(value, "amount", None)  # the currency is a field of its own
    # A field's own class of values may not know how to compare two of them.
    kind: Any = type(value)
    return to_json(value) if kind.__eq__ is object.__eq__ else value
