from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from django.contrib.auth import get_permission_codename
from django.db import models
from django.db.models import QuerySet
from django.forms import BaseModelForm

from mcp_tools.caller import Caller
from mcp_tools.tables.columns import Column
from mcp_tools.tables.secrets import is_secret_field
from mcp_tools.tables.selection import select_columns

# Each verb, and the action of the Django permission that it needs.
VERBS = {"list": "view", "get": "view", "create": "add", "update": "change", "delete": "delete"}
# A manifest that sets none of these adds to the model's admin. One that sets any replaces it.
LEFT_TO_ADMIN = [
    *("fields", "verbs", "low_risk", "namespace", "form", "readonly_fields", "search_fields"),
    *("get_queryset", "has_permission", "get_fields", "get_search_fields", "search_rows"),
    *("get_form", "get_readonly_fields", "stamp", "save", "delete"),
]


class ModelTools:
    """What the copilot may do with one model. Subclass it in an app's `mcp_manifest.py`."""

    fields: Sequence[str] | Literal["__all__"] = ()
    masked: Sequence[str] = ()
    unmask_permission: str | None = None
    not_masked: Sequence[str] = ()  # harmless annotations that are made from masked fields
    overwrite_masked: Sequence[str] = ()  # masked fields whose value may be replaced unseen
    verbs: Sequence[str] = ("list", "get")
    low_risk: Sequence[str] = ()
    namespace: str = ""
    description: Any = ""
    search_fields: Sequence[str] = ()
    form: type[BaseModelForm[Any]] | None = None
    readonly_fields: Sequence[str] = ()
    annotations: Mapping[str, Any] = {}
    units: Mapping[str, str] = {}  # by field or annotation
    metrics: Mapping[str, Any] = {}
    time_field: str = ""
    glossary: Mapping[str, str] = {}
    examples: Sequence[tuple[str, str]] = ()
    starters: Sequence[Any] = ()  # questions that the chat offers
    record_starters: Sequence[Any] = ()  # and on a record's page

    def __init__(self, model: type[models.Model]) -> None:
        self.model = model
        self.namespace = self.namespace or model._meta.app_label
        if self.adds_to_admin:
            self.verbs = ()  # the tools are the admin's
        self._columns: dict[tuple[Any, ...], dict[str, Column]] = {}

    @property
    def adds_to_admin(self) -> bool:
        """Whether it leaves fields, rows and verbs to the model's admin, and only adds to them."""
        kind = type(self)
        is_own = [getattr(kind, name) is not getattr(ModelTools, name) for name in LEFT_TO_ADMIN]
        return not (self.fields or any(is_own))

    @property
    def has_own_scope(self) -> bool:
        return type(self).get_queryset is not ModelTools.get_queryset

    @property
    def named_fields(self) -> Sequence[str]:
        """The fields that the host has named. It gets them even if they look secret."""
        return () if self.fields == "__all__" else self.fields

    def get_queryset(self, caller: Caller) -> QuerySet[Any]:
        """The rows that the caller may see. Here, those whose required parents are visible."""
        return caller.access.parents.narrow(self.model._default_manager.all())

    def has_permission(self, caller: Caller, verb: str, obj: Any = None) -> bool:
        """The floor. A write asks again with its row as `obj`; a read never does."""
        return caller.has_perm(self.permission_for(verb))

    def get_fields(self, caller: Caller) -> Sequence[str]:
        """The names of the fields that the caller sees."""
        meta = self.model._meta
        if self.fields == "__all__":
            return [field.name for field in (*meta.concrete_fields, *meta.many_to_many)]
        return self.fields

    def get_masked(self, caller: Caller) -> Sequence[str]:
        if self.masked and self.unmask_permission and caller.has_perm(self.unmask_permission):
            return ()
        return self.masked

    def get_overwrite_masked(self, caller: Caller) -> Sequence[str]:
        return self.overwrite_masked

    def get_search_fields(self, caller: Caller) -> Sequence[str]:
        return self.search_fields

    def search_rows(self, caller: Caller, text: str, lookups: list[str]) -> QuerySet[Any] | None:
        """The rows that a search of your own finds. None: look for each word in `lookups`."""
        return None

    def get_form(self, caller: Caller, obj: Any = None) -> type[BaseModelForm[Any]] | None:
        """The form of a write; `obj` is None for a new row. None: one made from the model."""
        return self.form

    def get_form_to_describe(self, caller: Caller, is_new: bool) -> type[BaseModelForm[Any]] | None:
        """The form whose fields the model is told of, before there is a row. It is never bound."""
        return self.get_form(caller)

    def get_readonly_fields(self, caller: Caller, obj: Any = None) -> Sequence[str]:
        return self.readonly_fields

    def stamp(self, caller: Caller, obj: Any) -> None:
        """Set what the user does not choose on a new row, such as its owner or tenant."""

    def save(self, caller: Caller, form: BaseModelForm[Any], change: bool) -> None:
        """Store a valid form's row and its relations. It runs in the write's transaction."""
        form.save()

    def delete(self, caller: Caller, obj: Any) -> None:
        obj.delete()

    def permission_for(self, verb: str) -> str:
        meta = self.model._meta
        return f"{meta.app_label}.{get_permission_codename(VERBS[verb], meta)}"

    def shows_link(self, caller: Caller, field: Any) -> bool:
        """Whether the caller sees this many-to-many field."""
        return field.name in self.get_fields(caller) and field.name not in self.get_masked(caller)

    def columns(self, masked: frozenset[str], caller: Caller) -> dict[str, Column]:
        """Built once for each way in which callers see the model."""
        names = tuple(self.get_fields(caller))
        key = (names, masked, caller.language)
        if key not in self._columns:
            concrete = self.model._meta.concrete_fields
            stored = {name: field for field in concrete for name in (field.name, field.attname)}
            named = self.named_fields
            fields = [f for f in map(stored.get, names) if f and not is_secret_field(f, named)]
            columns = select_columns(self.model, fields, self.annotations, masked)
            self._columns[key] = {name: self._with_unit(each) for name, each in columns.items()}
        return self._columns[key]

    def _with_unit(self, column: Column) -> Column:
        has_unit = column.name in self.units and not (column.is_masked or column.currency)
        return replace(column, unit=self.units[column.name]) if has_unit else column


class WholeModel(ModelTools):
    """An unregistered model, as `MCP_TOOLS_FULL_SCHEMA` opens it to superusers."""

    fields = "__all__"
