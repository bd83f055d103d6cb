"""A viewset's own `@action`s. Which input they read is known only to their code."""

import inspect
from typing import Any

from django.utils.translation import gettext_lazy as _

from mcp_tools.caller import Caller
from mcp_tools.derived.viewsets.base import ViewSetTool, serializer_of
from mcp_tools.derived.viewsets.inputs import writable_fields
from mcp_tools.derived.viewsets.masks import require_unmasked
from mcp_tools.derived.viewsets.query import WatchedQuery
from mcp_tools.derived.viewsets.reads import KeyArguments
from mcp_tools.derived.viewsets.writes import ViewSetWrite, ViewSetWriteTool
from mcp_tools.tools.base import Arguments, Call


class _Parameters(Arguments):
    params: dict[str, Any] | None = None


class _KeyAndParameters(_Parameters, KeyArguments):
    pass


class _Extra(ViewSetTool):
    wording = _("{record}: {action}")

    def describe(self, caller: Caller) -> str:
        handler = getattr(self.endpoint.viewset, self.endpoint.action)
        return inspect.getdoc(handler) or f"Run “{self.verb}” on {self.noun} records."


class ExtraRead(_Extra):
    risk = "read"

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.arguments = _KeyAndParameters if self.endpoint.is_detail else _Parameters

    def run(self, call: Call, arguments: _Parameters) -> Any:
        require_unmasked(arguments.params or {}, self.endpoint.masks(call.caller))
        query = WatchedQuery.of(arguments.params or {})
        answer = self.endpoint.call(call.caller, getattr(arguments, "id", None), query=query)
        query.require_all_read()
        return answer


class ExtraWrite(_Extra, ViewSetWriteTool):
    def fields_of(self, view: Any, row: Any = None) -> dict[str, Any] | None:
        # The viewset's serializer describes its rows, and only the action's own its input.
        if "serializer_class" not in self.endpoint.options:
            return None
        return writable_fields(serializer_of(view))

    def serializer_for(self, view: Any, row: Any, data: dict[str, Any]) -> Any:
        return view.get_serializer(data=data)

    def row_serializer(self, view: Any, row: Any) -> Any:
        return None if "serializer_class" in self.endpoint.options else serializer_of(view, row)

    def run(self, call: Call, write: ViewSetWrite) -> Any:
        return {"done": True, "result": self.send(call, write)}
