"""A `ModelAdmin` in the shape of a manifest."""

import copy
from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.contrib.admin.options import ModelAdmin
from django.contrib.admin.utils import flatten_fieldsets
from django.db.models import QuerySet
from django.forms import BaseModelForm
from django.http import HttpRequest
from django.utils.translation import gettext as _

from mcp_tools.caller import Caller
from mcp_tools.derived.admins.base import DerivedTools
from mcp_tools.derived.admins.fields import (
    has_fixed_layout,
    layout_of,
    on_every_page,
    on_page,
    on_the_list,
    overrides,
)
from mcp_tools.derived.admins.identity import is_identity
from mcp_tools.derived.admins.messages import as_post, masked_text
from mcp_tools.derived.admins.probe import for_every_row, for_some_row
from mcp_tools.derived.admins.sites import admin_request
from mcp_tools.errors import ToolError
from mcp_tools.internals.queries import annotations_of
from mcp_tools.tables.manifest import VERBS, ModelTools

OPENING_HOOKS = ["has_view_permission", "has_change_permission", "has_view_or_change_permission"]


class AdminTools(DerivedTools):
    admin: "ModelAdmin[Any]"

    def __init__(self, admin: "ModelAdmin[Any]", addition: ModelTools | None = None) -> None:
        super().__init__(admin, addition)
        self._forms_to_describe: dict[tuple[str, bool], type[BaseModelForm[Any]]] = {}
        self.time_field = self.time_field or admin.date_hierarchy or ""
        self.is_writable = not is_identity(self.model)
        if self.is_writable:
            self.verbs = list(VERBS)

    def request(self, caller: Caller, view: str = "changelist", obj: Any = None) -> HttpRequest:
        return admin_request(caller, self.admin, view, None if obj is None else obj.pk)

    def get_queryset(self, caller: Caller) -> QuerySet[Any]:
        rows = self.admin.get_queryset(self.request(caller))
        if rows.model._meta.concrete_model is not self.model._meta.concrete_model:
            raise TypeError(f"get_queryset() returned rows of {rows.model._meta.label}.")
        return rows

    def get_overwrite_masked(self, caller: Caller) -> Sequence[str]:
        """These masks keep values from the provider. The admin itself shows them to the user."""
        return self.get_fields(caller)

    def get_search_fields(self, caller: Caller) -> Sequence[str]:
        return [str(name) for name in self.admin.get_search_fields(self.request(caller))]

    def search_rows(self, caller: Caller, text: str, lookups: list[str]) -> QuerySet[Any] | None:
        # With no field left to look in, Django's own search would answer with every row.
        is_left_out = not lookups and self.get_search_fields(caller)
        if is_left_out or not overrides(self.admin, "get_search_results"):
            return None
        admin = copy.copy(self.admin)
        vars(admin)["get_search_fields"] = lambda request: lookups
        rows = self.get_queryset(caller)
        found, _may_repeat = admin.get_search_results(self.request(caller), rows, text)
        return None if found is rows else found

    def has_permission(self, caller: Caller, verb: str, obj: Any = None) -> bool:
        return bool(self.get_fields(caller) and self.attempt(lambda: self._may(caller, verb, obj)))

    def find_shown(self, caller: Caller) -> set[Any]:
        admin, request = self.admin, self.request(caller)
        if not admin.admin_site.has_permission(request):
            return set()
        # Django's own only repeats the model's permissions. An override hides it on purpose.
        if overrides(admin, "has_module_permission") and not admin.has_module_permission(request):
            return set()
        if not admin.has_view_or_change_permission(request):
            may_add = admin.has_add_permission(request)
            return self.key_names | on_page(copy.copy(admin), request, None) if may_add else set()
        rows = self.get_queryset(caller)
        shown = self.key_names | on_the_list(admin, request)
        if self.opens_every_row(request, rows):
            shown |= on_every_page(admin, request, rows)
        return shown

    def opens_every_row(self, request: HttpRequest, rows: QuerySet[Any]) -> bool:
        """A row may be on the list although its own page is closed to the user."""
        if not any(overrides(self.admin, hook) for hook in OPENING_HOOKS):
            return True  # Django's own pay no heed to the row
        opens = self.admin.has_view_or_change_permission
        answers = for_every_row(rows, lambda row: opens(request, row))
        return bool(answers) and all(answers)

    def get_form(self, caller: Caller, obj: Any = None) -> "type[BaseModelForm[Any]]":
        return self._form(self.request(caller, "add" if obj is None else "change", obj), obj)

    def get_form_to_describe(self, caller: Caller, is_new: bool) -> "type[BaseModelForm[Any]]":
        if not has_fixed_layout(self.admin):
            return self._example_form(caller, is_new)
        key = (layout_of(self.admin), is_new)
        if key not in self._forms_to_describe:
            self._forms_to_describe[key] = self._example_form(caller, is_new)
        return self._forms_to_describe[key]

    def save(self, caller: Caller, form: Any, change: bool) -> None:
        page = ("change", form.instance) if change else ("add", None)
        request = as_post(self.request(caller, *page))
        before = self._stored(form.instance) if change else None
        obj = self.admin.save_form(request, form, change=change)
        self.admin.save_model(request, obj, form, change)
        has_objected = any(told.level >= messages.ERROR for told in messages.get_messages(request))
        if (has_objected or not change) and self._stored(obj) == before:
            raise self._declined(caller, request, obj)
        self.admin.save_related(request, form, [], change)

    def delete(self, caller: Caller, obj: Any) -> None:
        request, before = as_post(self.request(caller, "delete", obj)), self._stored(obj)
        self.admin.delete_model(request, obj)
        # Deleting clears the key, and a soft delete changes the row.
        if obj.pk is not None and self._stored(obj) == before:
            raise self._declined(caller, request, obj)

    def _stored(self, obj: Any) -> Any:
        return self.model._base_manager.using(obj._state.db).filter(pk=obj.pk).values_list().first()

    def _declined(self, caller: Caller, request: HttpRequest, obj: Any) -> ToolError:
        table = caller.access.view(self)
        told = [masked_text(message, table, [obj]) for message in messages.get_messages(request)]
        return ToolError(" ".join([_("The admin declined it."), *told]), "declined")

    def _example_form(self, caller: Caller, is_new: bool) -> "type[BaseModelForm[Any]]":
        if is_new:
            return self.get_form(caller)
        # Asked about None, the admin would give its form for adding.
        return for_some_row(
            self.get_queryset(caller),
            lambda row: self._form(self.request(caller, "change"), row),
            lambda row: self._form(self.request(caller, "change", row), row),
        )

    def _form(self, request: HttpRequest, obj: Any) -> "type[BaseModelForm[Any]]":
        admin = copy.copy(self.admin)
        if obj is not None:
            # A write has asked already, and an example that is locked would give an empty form.
            vars(admin)["has_change_permission"] = lambda request, obj=None: True
        fields = flatten_fieldsets(admin.get_fieldsets(request, obj))
        return admin.get_form(request, obj, change=obj is not None, fields=fields)

    def _may(self, caller: Caller, verb: str, obj: Any) -> bool:
        admin, request = self.admin, self.request(caller)
        if verb in ("list", "get"):
            return admin.has_view_or_change_permission(request, self._annotated(caller, obj))
        if not self.is_writable:
            return False
        if verb == "create":
            allowed = admin.has_add_permission(request)
        else:
            ask = admin.has_change_permission if verb == "update" else admin.has_delete_permission
            allowed = self._may(caller, "list", None) and ask(request, self._annotated(caller, obj))
        if allowed and verb != "delete" and obj is None and not has_fixed_layout(admin):
            # So that a form which fails leaves the tool out.
            self.get_form_to_describe(caller, is_new=verb == "create")
        return allowed

    def _annotated(self, caller: Caller, obj: Any) -> Any:
        """The admin's hooks may count on what its queryset adds to a row."""
        if obj is None:
            return None
        rows = self.get_queryset(caller)
        if names := annotations_of(rows).keys() - vars(obj).keys():
            vars(obj).update(rows.filter(pk=obj.pk).values(*names).first() or {})
        return obj
