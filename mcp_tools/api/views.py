from typing import Any

from django.http import HttpResponse
from rest_framework.request import Request

from mcp_tools.api import BearerView, Body, json_response
from mcp_tools.execution.run import call_tool
from mcp_tools.runtime import wait_for


class ToolCallBody(Body):
    name: str
    args: dict[str, Any] | None = None


class ToolsView(BearerView):
    required_scope = None  # the list is what the token's scopes leave

    def get(self, request: Request) -> HttpResponse:
        caller = self.caller
        with caller.activated():
            tools = [
                {
                    "name": tool.wire_name,
                    "description": tool.describe(caller),
                    "input_schema": tool.input_schema(caller),
                }
                for tool in caller.access.tools
            ]
        return json_response({"tools": tools})


class ToolCallView(BearerView):
    request_body = ToolCallBody
    required_scope = None  # checked for each tool, where a refusal is audited

    def post(self, request: Request) -> HttpResponse:
        body = self.parse(ToolCallBody)
        outcome = wait_for(call_tool(self.caller, body.name, body.args or {}))
        return json_response(outcome.as_json())
