"""Every tool that exists, before anyone's permission is asked."""

from collections.abc import Callable, Iterable

from django.core.exceptions import ImproperlyConfigured
from django.db import models

from mcp_tools.caller import Caller
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tools.base import Tool


class AlreadyRegistered(ImproperlyConfigured):
    pass


class Registry:
    def __init__(self) -> None:
        self.manifests: dict[type[models.Model], ModelTools] = {}
        self.tools: dict[str, Tool] = {}
        # Found by name and offered to nobody: what the cards of the chat's own tools run.
        self.unlisted: dict[str, Tool] = {}
        # For tools that are not known at start-up. A registered tool wins over theirs.
        self.sources: list[Callable[[Caller], Iterable[Tool]]] = []

    def add_tool(self, tool: Tool) -> None:
        if earlier := self.tools.get(tool.name):
            raise AlreadyRegistered(
                f"{tool.owner} makes the tool {tool.name}, which {earlier.owner} made already."
            )
        self.tools[tool.name] = tool

    def add_manifest(self, manifest: ModelTools, tools: Iterable[Tool]) -> None:
        if earlier := self.manifests.get(manifest.model):
            raise AlreadyRegistered(
                f"{manifest.model._meta.label} is already registered with "
                f"{type(earlier).__module__}.{type(earlier).__qualname__}."
            )
        self.manifests[manifest.model] = manifest
        for tool in tools:
            self.add_tool(tool)

    def tools_for(self, caller: Caller) -> dict[str, Tool]:
        tools = dict(self.tools)
        for source in self.sources:
            for tool in source(caller):
                tools.setdefault(tool.name, tool)
        return tools


registry = Registry()
