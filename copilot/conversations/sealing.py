"""Keeping queries from a user who may not see them.

A sealed source is the real one, encrypted. A client sends it back to export or save its block, and
it then runs under that client's own rights, as the real one would.
"""

import json
from typing import Any, TypeVar, cast

from copilot.secrets import UnreadableSecret, seal, unseal
from mcp_tools.encoding import dumps_plain

Json = TypeVar("Json")

SEALED = "sealed"
_CONTEXT = ["block-source"]


def with_sources_sealed(data: Json) -> Json:
    """A copy of any JSON that holds blocks, specs or filters."""
    return cast(Json, _sealed(data))


def _sealed(data: Any) -> Any:
    if isinstance(data, list):
        return [_sealed(item) for item in data]
    if not isinstance(data, dict):
        return data
    if data.keys() == {"tool", "args"}:
        return {"tool": SEALED, "args": {"seal": seal(dumps_plain(data), _CONTEXT)}}
    return {
        name: value if name == "rows" else _sealed(value)
        for name, value in data.items()
        # A block's `ran` is the query as it ran, with its parameters and filters filled in.
        if name not in ("ran", "conditions")
    }


def unsealed(source: Any) -> Any:
    match source:
        case {"tool": "sealed", "args": {"seal": str(sealed)}}:
            try:
                return json.loads(unseal(sealed, _CONTEXT))
            except UnreadableSecret:
                raise ValueError("this sealed source does not open; reload the page") from None
    return source
