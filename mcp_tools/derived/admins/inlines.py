from typing import Any

from django.contrib.admin.options import InlineModelAdmin
from django.db.models import QuerySet
from django.utils.functional import cached_property

from mcp_tools.caller import Caller
from mcp_tools.derived.admins.base import DerivedTools
from mcp_tools.derived.admins.fields import on_every_page
from mcp_tools.derived.admins.identity import is_identity
from mcp_tools.derived.admins.manifest import AdminTools
from mcp_tools.derived.admins.probe import for_every_row
from mcp_tools.internals.django import key_to_parent
from mcp_tools.tables.manifest import ModelTools


class InlineTools(DerivedTools):
    """Reads the rows that an inline shows, under the rows that its admin shows."""

    admin: "InlineModelAdmin[Any, Any]"

    def __init__(
        self, inline: "InlineModelAdmin[Any, Any]", parent: AdminTools, addition: ModelTools | None
    ) -> None:
        super().__init__(inline, addition)
        self.parent = parent

    @cached_property
    def link(self) -> Any:
        return key_to_parent(self.admin, self.parent.model)

    def get_queryset(self, caller: Caller) -> QuerySet[Any]:
        parents = self.parent.get_queryset(caller).values(self.link.target_field.attname)
        rows = self.admin.get_queryset(self.parent.request(caller))
        return rows.filter(**{f"{self.link.attname}__in": parents})

    def has_permission(self, caller: Caller, verb: str, obj: Any = None) -> bool:
        """It has no write tools. As in the admin, its rows may go when their parent is deleted."""
        if verb == "delete" and is_identity(self.model):
            return False
        return bool(self.get_fields(caller))

    def find_shown(self, caller: Caller) -> set[Any]:
        if not self.parent.has_permission(caller, "list"):
            return set()
        request, parents = self.parent.request(caller), self.parent.get_queryset(caller)

        def is_on_the_page(parent: Any) -> bool:
            inlines = self.parent.admin.get_inline_instances(request, parent)
            is_there = type(self.admin) in map(type, inlines)
            return is_there and self.admin.has_view_or_change_permission(request, parent)

        answers = for_every_row(parents, is_on_the_page)
        if not (answers and all(answers) and self.parent.opens_every_row(request, parents)):
            return set()
        self.get_queryset(caller)  # so that one which fails leaves the inline out
        return {*self.key_names, self.link.name, *on_every_page(self.admin, request, parents)}
