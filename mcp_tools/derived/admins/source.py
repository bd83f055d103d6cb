"""Gives the registry the admin's tools. They are built once, and judged for each caller."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.contrib.admin import ModelAdmin
from django.db.models import Model

from mcp_tools import conf
from mcp_tools.caller import Caller
from mcp_tools.decorators import tools_of
from mcp_tools.derived.admins.actions import ActionTool, actions_of, may_have_actions
from mcp_tools.derived.admins.inlines import InlineTools
from mcp_tools.derived.admins.manifest import AdminTools
from mcp_tools.derived.admins.sites import mounted_sites
from mcp_tools.internals.django import admins_of
from mcp_tools.registry import registry
from mcp_tools.tables.manifest import VERBS, ModelTools
from mcp_tools.tools.base import ModelTool, Tool


def admin_tools(caller: Caller) -> Iterator[Tool]:
    mode = conf.ADMIN.get()
    if mode == "off":
        return
    # By table, or the admin of a proxy would be a way around the manifest's masks and rows.
    manifests = registry.manifests.values()
    additions = tuple(manifest for manifest in manifests if manifest.adds_to_admin)
    declared = {each.model._meta.db_table for each in manifests if each not in additions}
    sites = mounted_sites(getattr(caller.request, "urlconf", None))
    admins = [admin for site in sites for admin in admins_of(site) if is_wanted(admin)]
    admins = [admin for admin in admins if admin.opts.db_table not in declared]  # inlines and all
    derived = [_manifest(admin, _addition_to(admin.model, additions)) for admin in admins]
    tools = [tool for manifest in derived for tool in _own_tools(manifest)]
    tools += [tool for manifest in derived for tool in _inline_tools(manifest, additions)]
    if mode == "write":
        tools += [tool for manifest in derived for tool in _action_tools(manifest, caller)]
    rivals: dict[str, list[ModelTool]] = {}
    for tool in tools:
        is_in_mode = mode == "write" or tool.risk == "read"
        if is_in_mode and tool.manifest.model._meta.db_table not in declared:
            rivals.setdefault(tool.name, []).append(tool)
    for first, *others in rivals.values():
        # Of several admins of one model, the first that lets this caller in.
        open_ones = (tool for tool in (first, *others) if _is_open(tool, caller))
        yield next(open_ones, first) if others else first


def _is_open(tool: ModelTool, caller: Caller) -> bool:
    # Not `tool.denial_reason`, which may ask for the tools that are being gathered here.
    return tool.manifest.has_permission(caller, tool.verb if tool.verb in VERBS else "list")


def is_wanted(admin: Any) -> bool:
    # Some packages register a class that only looks like a model, to get a page in the admin.
    is_model = isinstance(admin.model, type) and issubclass(admin.model, Model)
    return is_model and not admin.model._meta.auto_created and getattr(admin, "mcp_exposed", True)


def _addition_to(model: Any, additions: tuple[ModelTools, ...]) -> ModelTools | None:
    """A model's also holds for its proxies, which would otherwise be a way around its masks."""
    by_model = {addition.model: addition for addition in additions}
    return by_model.get(model) or by_model.get(model._meta.concrete_model)


@cache
def _manifest(admin: "ModelAdmin[Any]", addition: ModelTools | None) -> AdminTools:
    return AdminTools(admin, addition)


@cache
def _own_tools(manifest: AdminTools) -> list[ModelTool]:
    return tools_of(manifest)


@cache
def _inline_tools(parent: AdminTools, additions: tuple[ModelTools, ...]) -> list[ModelTool]:
    if not _own_tools(parent):
        return []
    admin = parent.admin
    inlines = parent.attempt(lambda: [cls(admin.model, admin.admin_site) for cls in admin.inlines])
    return [
        tool
        for inline in inlines or ()
        if is_wanted(inline) and not hasattr(inline, "ct_field")  # a generic one has no key
        for tool in tools_of(InlineTools(inline, parent, _addition_to(inline.model, additions)))
    ]


def _action_tools(manifest: AdminTools, caller: Caller) -> list[ModelTool]:
    if not (may_have_actions(manifest.admin) and manifest.is_writable and _own_tools(manifest)):
        return []

    def build() -> list[ModelTool]:
        actions = actions_of(manifest, caller).items()
        return [
            ActionTool(manifest, name, *action) for name, action in actions if name not in VERBS
        ]

    return manifest.attempt(build) or []
