from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any, get_args, get_type_hints

from asgiref.sync import async_to_sync
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.db import DEFAULT_DB_ALIAS
from django.utils.text import capfirst
from pydantic import create_model

from mcp_tools.caller import Caller
from mcp_tools.tools.base import Arguments, Call, Risk, Tool

Permission = str | Sequence[str] | Callable[[Caller], bool] | None


class FunctionTool(Tool):
    """A host's own function, exposed by `@mcp_tools.tool`."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        permission: Permission = None,
        risk: Risk = "confirm",
        name: str = "",
        namespace: str = "",
        label: Any = "",
        atomic: bool = False,
    ) -> None:
        self.function = function
        self.is_atomic = atomic
        if risk not in get_args(Risk):
            choices = ", ".join(get_args(Risk))
            raise ImproperlyConfigured(f"{self.owner}: risk is one of {choices}, not {risk!r}.")
        name = name or function.__name__
        self.name = name if "." in name else f"{namespace or app_label_of(function)}.{name}"
        self.label = label or capfirst(name.rpartition(".")[2].replace("_", " "))
        self.description = inspect.getdoc(function) or ""
        self.permission = [permission] if isinstance(permission, str) else permission or []
        self.risk = risk
        self.arguments = self._arguments_from_signature()

    @property
    def owner(self) -> str:
        return f"{self.function.__module__}.{self.function.__qualname__}"

    def denial_reason(self, caller: Caller) -> str | None:
        if callable(self.permission):
            return None if self.permission(caller) else "refused by its permission function"
        missing = [name for name in self.permission if not caller.has_perm(name)]
        return f"needs the permission {', '.join(missing)}" if missing else None

    def writes_to(self, caller: Caller) -> str | None:
        # Only its author knows whether it also sends an e-mail or charges a card.
        return DEFAULT_DB_ALIAS if self.is_atomic else None

    def run(self, call: Call, arguments: Arguments) -> Any:
        function = self.function
        if inspect.iscoroutinefunction(function):
            function = async_to_sync(function)
        return function(call.caller, **dict(arguments))

    def _arguments_from_signature(self) -> type[Arguments]:
        parameters = list(inspect.signature(self.function).parameters.values())
        named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        if not parameters or any(parameter.kind not in named for parameter in parameters[1:]):
            raise ImproperlyConfigured(f"{self.owner} must take the caller, then named arguments.")
        hints = get_type_hints(self.function, localns={"Caller": Caller}, include_extras=True)
        fields: dict[str, Any] = {
            parameter.name: (
                hints.get(parameter.name, Any),
                ... if parameter.default is parameter.empty else parameter.default,
            )
            for parameter in parameters[1:]
        }
        return create_model("Arguments", __base__=Arguments, **fields)


def app_label_of(function: Callable[..., Any]) -> str:
    app = apps.get_containing_app_config(function.__module__)
    return app.label if app else function.__module__.partition(".")[0]
