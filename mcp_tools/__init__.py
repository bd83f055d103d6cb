"""Who may see and do what. Hosts import from here: `import mcp_tools`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp_tools.auth.tokens import issue_token
    from mcp_tools.caller import Adapter, Caller
    from mcp_tools.decorators import register, tool
    from mcp_tools.derived.viewsets.registration import register_viewset
    from mcp_tools.errors import ToolError
    from mcp_tools.metrics.definitions import Metric
    from mcp_tools.tables.manifest import ModelTools

__all__ = [
    "Adapter",
    "Caller",
    "Metric",
    "ModelTools",
    "ToolError",
    "issue_token",
    "register",
    "register_viewset",
    "tool",
]

# Django imports this package before models may be imported, so the names load on first use.
_MODULES = {
    "Adapter": "caller",
    "Caller": "caller",
    "Metric": "metrics.definitions",
    "ModelTools": "tables.manifest",
    "ToolError": "errors",
    "issue_token": "auth.tokens",
    "register": "decorators",
    "register_viewset": "derived.viewsets.registration",
    "tool": "decorators",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
