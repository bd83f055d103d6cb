"""Gives the registry the admin's tools. They are built once, and judged for each caller."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.contrib.admin import ModelAdmin
from django.db.models import Model

from mcp_tools import conf
from mcp_tools.caller import Caller
from mcp_tools.derived.admins.manifest import AdminTools, InlineTools
from mcp_tools.derived.admins.sites import mounted_sites
from mcp_tools.registry import registry, tools_of
from mcp_tools.tools.base import ModelTool, Tool


def admin_tools(caller: Caller) -> Iterator[Tool]:
    mode = conf.ADMIN.get()
    if mode == "off":
        return
    # By table, or the admin of a proxy would be a way around the manifest's masks and rows.
    declared = {model._meta.db_table for model in registry.manifests}
    sites = mounted_sites(getattr(caller.request, "urlconf", None))
    admins = [admin for site in sites for admin in site._registry.values() if _is_wanted(admin)]
    rivals: dict[str, list[ModelTool]] = {}
    for build in (_own_tools, _inline_tools):
        for admin in admins:
            for tool in build(admin):
                if tool.manifest.model._meta.db_table not in declared:
                    rivals.setdefault(tool.name, []).append(tool)
    for first, *others in rivals.values():
        # Of several admins of one model, the first that lets this caller in.
        open_ones = (t for t in (first, *others) if t.manifest.has_permission(caller, t.verb))
        yield next(open_ones, first) if others else first


def _is_wanted(admin: Any) -> bool:
    # Some packages register a class that only looks like a model, to get a page in the admin.
    is_model = isinstance(admin.model, type) and issubclass(admin.model, Model)
    return is_model and not admin.model._meta.auto_created and getattr(admin, "mcp_exposed", True)


@cache
def _manifest(admin: "ModelAdmin[Any]") -> AdminTools:
    return AdminTools(admin)


@cache
def _own_tools(admin: "ModelAdmin[Any]") -> list[ModelTool]:
    return tools_of(_manifest(admin))


@cache
def _inline_tools(admin: "ModelAdmin[Any]") -> list[ModelTool]:
    if not _own_tools(admin):
        return []
    parent = _manifest(admin)
    inlines = parent.attempt(lambda: [cls(admin.model, admin.admin_site) for cls in admin.inlines])
    return [
        tool
        for inline in inlines or ()
        if _is_wanted(inline) and not hasattr(inline, "ct_field")  # a generic one has no key
        for tool in tools_of(InlineTools(inline, parent))
    ]
