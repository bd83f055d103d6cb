from typing import Any

from rest_framework.request import Request
from typing_extensions import TypedDict

from mcp_tools.api import BearerView, Body, JsonAnswer, json_response, operation
from mcp_tools.execution.run import ToolOutcomeJson, call_tool
from mcp_tools.runtime import wait_for


class ToolCallBody(Body):
    name: str
    args: dict[str, Any] | None = None


class ToolJson(TypedDict):
    name: str
    description: str
    input_schema: dict[str, Any]


class ToolsJson(TypedDict):
    tools: list[ToolJson]


class ToolsView(BearerView):
    tag = "Tools and blocks"
    required_scope = None  # the list is what the token's scopes leave

    @operation("listTools")
    def get(self, request: Request) -> JsonAnswer[ToolsJson]:
        """The user's tools."""
        caller = self.caller
        with caller.activated():
            tools: list[ToolJson] = [
                {
                    "name": tool.wire_name,
                    "description": tool.describe(caller),
                    "input_schema": tool.input_schema(caller),
                }
                for tool in caller.access.tools
            ]
        return json_response({"tools": tools})


class ToolCallView(BearerView):
    tag = "Tools and blocks"
    required_scope = None  # checked for each tool, where a refusal is audited

    @operation(
        "callTool", body=ToolCallBody, example={"name": "query_db", "args": {"sql": "SELECT 42"}}
    )
    def post(self, request: Request) -> JsonAnswer[ToolOutcomeJson]:
        """Run a tool; a failure is a 200 too."""
        body = self.parse(ToolCallBody)
        outcome = wait_for(call_tool(self.caller, body.name, body.args or {}))
        return json_response(outcome.as_json())
