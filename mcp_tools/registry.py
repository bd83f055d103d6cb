"""Every tool that exists, before anyone's permission is asked."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

from django.core.exceptions import ImproperlyConfigured
from django.db import models

from mcp_tools.caller import Caller
from mcp_tools.manifest import ModelTools
from mcp_tools.parts import import_parts
from mcp_tools.policy.secrets import is_secret_model
from mcp_tools.tools.base import ModelTool, Risk, Tool
from mcp_tools.tools.functions import FunctionTool, Permission

Manifest = TypeVar("Manifest", bound=type[ModelTools])
Function = TypeVar("Function", bound=Callable[..., Any])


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

    def add_manifest(self, manifest: ModelTools) -> None:
        if earlier := self.manifests.get(manifest.model):
            raise AlreadyRegistered(
                f"{manifest.model._meta.label} is already registered with "
                f"{type(earlier).__module__}.{type(earlier).__qualname__}."
            )
        self.manifests[manifest.model] = manifest
        for tool in tools_of(manifest):
            self.add_tool(tool)

    def tools_for(self, caller: Caller) -> dict[str, Tool]:
        tools = dict(self.tools)
        for source in self.sources:
            for tool in source(caller):
                tools.setdefault(tool.name, tool)
        return tools


registry = Registry()


def tools_of(manifest: ModelTools) -> list[ModelTool]:
    """A tool for each verb. A system check reports the verbs and models that get none."""
    if is_secret_model(manifest.model):
        return []
    if not ModelTool.by_verb:  # a host may register from its own `ready()`, before ours
        import_parts("mcp_tools", "tools")
    verbs = dict.fromkeys(manifest.verbs)
    return [ModelTool.by_verb[verb](manifest) for verb in verbs if verb in ModelTool.by_verb]


def register(*model_classes: type[models.Model]) -> Callable[[Manifest], Manifest]:
    """Expose a model through the decorated `ModelTools`."""

    def decorate(manifest_class: Manifest) -> Manifest:
        for model in model_classes:
            registry.add_manifest(manifest_class(model))
        return manifest_class

    return decorate


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *,
    permission: Permission = None,
    risk: Risk = "confirm",
    name: str = "",
    namespace: str = "",
    label: Any = "",
    atomic: bool = False,
) -> Callable[[Function], Function]: ...
def tool(function: Any = None, /, **options: Any) -> Any:
    """Expose a function. It takes the caller first; its type hints and docstring describe it."""

    def decorate(function: Function) -> Function:
        registry.add_tool(FunctionTool(function, **options))
        return function

    return decorate(function) if function else decorate
