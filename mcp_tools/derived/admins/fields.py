"""Which fields an admin shows to a user."""

import copy
import re
from functools import cache, partial
from typing import Any

from django.contrib.admin.options import InlineModelAdmin, ModelAdmin
from django.contrib.admin.utils import flatten_fieldsets
from django.db import models
from django.db.models import QuerySet
from django.forms import Field, PasswordInput
from django.http import HttpRequest

from mcp_tools.derived.admins.probe import for_every_row, with_fallback
from mcp_tools.writes.binding import declared_fields

# An admin that overrides none of these lays out the same page for everyone.
LAYOUT_HOOKS = [
    *("get_exclude", "get_fields", "get_fieldsets", "get_form", "get_formset"),
    *("get_readonly_fields", "formfield_for_dbfield", "formfield_for_choice_field"),
    *("formfield_for_foreignkey", "formfield_for_manytomany"),
]
LAYOUT_OPTIONS = ["exclude", "fields", "fieldsets", "form", "readonly_fields"]

_EMAIL_NAME = re.compile(r"(^|_)e_?mail(_?address)?\d*$", re.IGNORECASE)
_fixed_layouts: dict[tuple[Any, str], set[Any]] = {}


def overrides(admin: Any, hook: str) -> bool:
    base = InlineModelAdmin if isinstance(admin, InlineModelAdmin) else ModelAdmin
    return hook in vars(admin) or getattr(type(admin), hook, None) is not getattr(base, hook, None)


@cache
def has_fixed_layout(admin: Any) -> bool:
    return not any(overrides(admin, hook) for hook in LAYOUT_HOOKS)


def layout_of(admin: Any) -> str:
    """All that decides a fixed layout. Some admins set these options while they serve a page."""
    return repr([getattr(admin, option) for option in LAYOUT_OPTIONS])


def on_the_list(admin: "ModelAdmin[Any]", request: HttpRequest) -> set[Any]:
    """The columns of the change list, and what it sorts its rows into."""
    filters = [
        spec[0] if isinstance(spec, list | tuple) else spec
        for spec in admin.get_list_filter(request)
    ]
    grouped_by = {admin.date_hierarchy, *filters} - set(admin.exclude or ())
    return {*admin.get_list_display(request), *grouped_by}


def on_every_page(admin: Any, request: HttpRequest, rows: QuerySet[Any]) -> set[Any]:
    """What the admin, or an inline, shows on the page of each one of these rows."""
    if not has_fixed_layout(admin):
        return _ask(admin, request, rows)
    key = (admin, layout_of(admin))
    if key not in _fixed_layouts:
        _fixed_layouts[key] = _ask(admin, request, rows)
    return _fixed_layouts[key]


def on_page(admin: Any, request: HttpRequest, row: Any) -> set[Any]:
    if isinstance(admin, InlineModelAdmin):
        form = admin.get_formset(request, row, fields=None).form
    else:
        form = admin.get_form(request, row, fields=None)
    inputs = {name for name, field in declared_fields(form).items() if _shows_its_value(field)}
    inputs -= set(admin.get_exclude(request, row) or ())
    laid_out = set(flatten_fieldsets(admin.get_fieldsets(request, row)))
    return laid_out & (inputs | set(admin.get_readonly_fields(request, row)))


def email_fields(model: type[models.Model]) -> list[str]:
    return [
        field.name
        for field in model._meta.concrete_fields
        if isinstance(field, models.EmailField)
        or (isinstance(field, models.CharField) and _EMAIL_NAME.search(field.name))
    ]


def _ask(shared: Any, request: HttpRequest, rows: QuerySet[Any]) -> set[Any]:
    # A copy, also because some admins set `self.exclude` for whoever is asking.
    admin = copy.copy(shared)
    # Many admins read the row only to lock a field or to narrow its choices, which hides nothing.
    if admin.fields or admin.fieldsets:
        form_hook = "get_formset" if isinstance(admin, InlineModelAdmin) else "get_form"
        for name in ("get_readonly_fields", form_hook):
            hook = getattr(admin, name)
            setattr(admin, name, with_fallback(hook, partial(_for_any_one, rows, hook)))
    else:
        # Here a read-only field is also added to the page, so only a declared one is certain.
        admin.get_readonly_fields = with_fallback(
            admin.get_readonly_fields, lambda request: admin.readonly_fields
        )
    pages = for_every_row(rows, lambda row: on_page(admin, request, row))
    return set.intersection(*pages) if pages else set()


def _shows_its_value(field: Field) -> bool:
    return not (field.widget.is_hidden or isinstance(field.widget, PasswordInput))


def _for_any_one(rows: QuerySet[Any], hook: Any, request: HttpRequest, **kwargs: Any) -> Any:
    return hook(request, next(iter(rows[:1]), None), **kwargs)
