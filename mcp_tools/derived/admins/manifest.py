"""A `ModelAdmin`, or one of its inlines, in the shape of a manifest."""

import logging
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from django.contrib.admin.options import InlineModelAdmin, ModelAdmin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.forms.models import _get_foreign_key  # type: ignore[attr-defined]
from django.http import Http404, HttpRequest
from django.utils.functional import cached_property

from mcp_tools.caller import Caller
from mcp_tools.derived.admins.fields import email_fields, on_every_page, on_the_list, overrides
from mcp_tools.derived.admins.probe import for_every_row
from mcp_tools.derived.admins.sites import admin_request
from mcp_tools.errors import Refusal
from mcp_tools.manifest import ModelTools
from mcp_tools.policy.tables import key_fields

logger = logging.getLogger("mcp_tools")


class _Derived(ModelTools):
    """The host's code decides, and where that code fails the answer is no."""

    def __init__(self, admin: Any) -> None:
        super().__init__(admin.model)
        self.admin = admin
        self.masked = getattr(admin, "mcp_masked", email_fields(admin.model))
        self._fields: WeakKeyDictionary[Caller, list[str]] = WeakKeyDictionary()
        self._faults: set[type[Exception]] = set()

    def get_fields(self, caller: Caller) -> Sequence[str]:
        """None at all where the admin is closed to the caller, or cannot be used."""
        if caller not in self._fields:
            shown = self.attempt(lambda: self.find_shown(caller)) or set()
            meta = self.model._meta
            self._fields[caller] = [
                field.name
                for field in (*meta.concrete_fields, *meta.many_to_many)
                if not shown.isdisjoint({field.name, field.attname})
            ]
        return self._fields[caller]

    def has_permission(self, caller: Caller, verb: str, obj: Any = None) -> bool:
        return bool(self.get_fields(caller))

    def find_shown(self, caller: Caller) -> set[Any]:
        raise NotImplementedError

    def attempt(self, ask: Callable[[], Any]) -> Any:
        """The answer, or None. Each kind of fault is logged once."""
        try:
            return ask()
        except Refusal:
            raise  # the tool's time is up, which says nothing of the admin
        except (PermissionDenied, Http404):
            return None
        except Exception as error:
            if type(error) not in self._faults:
                self._faults.add(type(error))
                text = "The admin %s of %s cannot be used for tools, and is left out."
                name = type(self.admin).__qualname__
                logger.warning(text, name, self.model._meta.label, exc_info=error)
            return None

    @property
    def key_names(self) -> set[str]:
        """Every link in the admin gives the key away."""
        return {field.name for field in key_fields(self.model)}


class AdminTools(_Derived):
    admin: "ModelAdmin[Any]"

    def request(self, caller: Caller, view: str = "changelist", obj: Any = None) -> HttpRequest:
        return admin_request(caller, self.admin, view, None if obj is None else obj.pk)

    def get_queryset(self, caller: Caller) -> QuerySet[Any]:
        return self._rows(self.request(caller))

    def get_search_fields(self, caller: Caller) -> Sequence[str]:
        return [str(name) for name in self.admin.get_search_fields(self.request(caller))]

    def find_shown(self, caller: Caller) -> set[Any]:
        admin, request = self.admin, self.request(caller)
        if not self._admits(request):
            return set()
        rows = self._rows(request)
        shown = self.key_names | on_the_list(admin, request)
        if self.opens_every_row(request, rows):
            shown |= on_every_page(admin, request, rows)
        return shown

    def opens_every_row(self, request: HttpRequest, rows: QuerySet[Any]) -> bool:
        """A row may be on the list although its own page is closed to the user."""
        opens = self.admin.has_view_or_change_permission
        answers = for_every_row(rows, lambda row: opens(request, row))
        return bool(answers) and all(answers)

    def _admits(self, request: HttpRequest) -> bool:
        admin = self.admin
        if not admin.admin_site.has_permission(request):
            return False
        # Django's own only repeats the model's permissions. An override hides it on purpose.
        if overrides(admin, "has_module_permission") and not admin.has_module_permission(request):
            return False
        return admin.has_view_or_change_permission(request)

    def _rows(self, request: HttpRequest) -> QuerySet[Any]:
        rows = self.admin.get_queryset(request)
        if rows.model._meta.concrete_model is not self.model._meta.concrete_model:
            raise TypeError(f"get_queryset() returned rows of {rows.model._meta.label}.")
        return rows


class InlineTools(_Derived):
    """Reads the rows that an inline shows, under the rows that its admin shows."""

    admin: "InlineModelAdmin[Any, Any]"

    def __init__(self, inline: "InlineModelAdmin[Any, Any]", parent: AdminTools) -> None:
        super().__init__(inline)
        self.parent = parent

    @cached_property
    def link(self) -> Any:
        return _get_foreign_key(self.parent.model, self.model, self.admin.fk_name)

    def get_queryset(self, caller: Caller) -> QuerySet[Any]:
        parents = self.parent.get_queryset(caller).values(self.link.target_field.attname)
        rows = self.admin.get_queryset(self.parent.request(caller))
        return rows.filter(**{f"{self.link.attname}__in": parents})

    def find_shown(self, caller: Caller) -> set[Any]:
        if not self.parent.get_fields(caller):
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
