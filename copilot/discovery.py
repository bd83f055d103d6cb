"""Which of the caller's data tools the model is told of."""

from copilot.agent.model import ToolSpec
from mcp_tools import Caller


def offered_tools(caller: Caller) -> list[ToolSpec]:
    return [
        ToolSpec(tool.wire_name, tool.describe(caller), tool.input_schema(caller))
        for tool in caller.access.tools
    ]
