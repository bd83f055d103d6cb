"""`@mcp_tools.register` and `@mcp_tools.tool`."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from django.db import models

from mcp_tools.reads.tools import GetTool, ListTool
from mcp_tools.registry import registry
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tables.secrets import is_secret_model
from mcp_tools.tools.base import ModelTool, Risk
from mcp_tools.tools.functions import FunctionTool, Permission
from mcp_tools.writes.tools import CreateTool, DeleteTool, UpdateTool

Manifest = TypeVar("Manifest", bound=type[ModelTools])
Function = TypeVar("Function", bound=Callable[..., Any])

TOOLS_BY_VERB: dict[str, type[ModelTool]] = {
    "list": ListTool,
    "get": GetTool,
    "create": CreateTool,
    "update": UpdateTool,
    "delete": DeleteTool,
}


def tools_of(manifest: ModelTools) -> list[ModelTool]:
    """A tool for each verb. A system check reports the verbs and models that get none."""
    if is_secret_model(manifest.model):
        return []
    verbs = dict.fromkeys(manifest.verbs)
    return [TOOLS_BY_VERB[verb](manifest) for verb in verbs if verb in TOOLS_BY_VERB]


def register(*model_classes: type[models.Model]) -> Callable[[Manifest], Manifest]:
    """Expose a model through the decorated `ModelTools`."""

    def decorate(manifest_class: Manifest) -> Manifest:
        for model in model_classes:
            manifest = manifest_class(model)
            registry.add_manifest(manifest, tools_of(manifest))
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
