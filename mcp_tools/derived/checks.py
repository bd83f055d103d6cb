from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning, register
from django.core.exceptions import ImproperlyConfigured
from django.db.models import Model

from mcp_tools import conf
from mcp_tools.derived.admins.fields import overrides
from mcp_tools.derived.admins.sites import mounted_sites
from mcp_tools.derived.admins.source import is_wanted
from mcp_tools.internals.django import admins_of
from mcp_tools.registry import registry
from mcp_tools.tables.parents import required_keys


@register("mcp_tools")
def check_admins(**kwargs: Any) -> list[CheckMessage]:
    if not _is_on():
        return []
    sites = mounted_sites()
    if not sites:
        text = f"{conf.ADMIN.name} is on, but no admin site has URLs, so it gives no tools."
        return [Warning(text, "Add the site's `urls` to the URLconf.", id="mcp_tools.W020")]
    messages: list[CheckMessage] = []
    admins = _admins()
    for admin in admins:
        for owner in (admin, *admin.inlines):
            fields = [field.name for field in owner.model._meta.concrete_fields]
            for option in ("mcp_masked", "mcp_not_secret"):
                for name in [name for name in getattr(owner, option, ()) if name not in fields][:1]:
                    text = f"'{option}' names '{name}', which is not a field."
                    hint = f"Make it a list of some of: {', '.join(fields)}."
                    messages.append(Error(text, hint, obj=type(admin), id="mcp_tools.E020"))
    return [*messages, *_check_scopes(admins)]


def has_admin(model: type[Model]) -> bool:
    """Whether an admin or an inline gives tools for the model, or for a proxy of it."""
    owners = [owner for admin in _admins() for owner in (admin, *admin.inlines) if is_wanted(owner)]
    return any(model in (owner.model, owner.model._meta.concrete_model) for owner in owners)


def _check_scopes(admins: list[Any]) -> Iterator[CheckMessage]:
    """An admin shows its rows itself, so its tools do too, whatever their parent's scope."""
    declared = {model: each for model, each in registry.manifests.items() if not each.adds_to_admin}
    admins = [admin for admin in admins if admin.model not in declared]
    scoped = {admin.model for admin in admins if overrides(admin, "get_queryset")}
    scoped |= {model for model, manifest in declared.items() if manifest.has_own_scope}
    for admin in admins:
        if not overrides(admin, "get_queryset") and (parent := _scoped_parent(admin.model, scoped)):
            text = (
                f"The admin of {admin.model._meta.label} shows every row, also those that belong "
                f"to a {parent._meta.label} which is hidden from the user."
            )
            hint = "Give it a get_queryset(), or set mcp_exposed = False."
            yield Warning(text, hint, obj=type(admin), id="mcp_tools.W021")


def _scoped_parent(model: type[Model], scoped: set[Any]) -> type[Model] | None:
    reached = [model]
    for child in reached:
        for parent in (key.related_model._meta.concrete_model for key in required_keys(child)):
            if parent in scoped and parent is not model:
                return parent  # type: ignore[no-any-return]
            if parent not in reached:
                reached.append(parent)
    return None


def _is_on() -> bool:
    try:
        return conf.ADMIN.get() != "off" and bool(getattr(settings, "ROOT_URLCONF", None))
    except ImproperlyConfigured:
        return False  # reported with the other settings


def _admins() -> list[Any]:
    sites = mounted_sites() if _is_on() else []
    return [admin for site in sites for admin in admins_of(site) if is_wanted(admin)]
