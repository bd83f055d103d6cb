"""On a large site the model finds its tools, and calls them, through these two."""

import json
from typing import Annotated, Any

from django.utils.translation import gettext_lazy as _
from pydantic import BeforeValidator, Field, ValidationError

from copilot.agent.tools import ToolReply
from copilot.discovery.search import Catalogue, spec_of
from copilot.toolbox import ChatTool, Toolbox, chat_tool
from mcp_tools import Caller
from mcp_tools.encoding import to_json
from mcp_tools.policy.footprints import reads_of_listing
from mcp_tools.policy.rights import Rights
from mcp_tools.runtime import in_lane
from mcp_tools.tools.base import Arguments, Tool

DESCRIBED = 5  # every verb of one model
NAMED = 45


class FindArguments(Arguments):
    query: str = Field("", max_length=500, description="a few words, or a tool's name")
    offset: int = Field(0, ge=0)


class UseArguments(Arguments):
    name: str
    # Some models write a nested object as JSON text.
    args: Annotated[
        dict[str, Any] | None,
        BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value),
    ] = None


@chat_tool
class FindTools(ChatTool):
    name = "find_tools"
    description = "Search all of the user's tools. Gives the best matches with their arguments."
    label = _("Looking for the right tool")
    arguments = FindArguments

    async def run(self, toolbox: Toolbox, arguments: FindArguments) -> ToolReply:
        caller = toolbox.caller
        return ToolReply(True, await in_lane(Tool.lane, caller.user.pk, _find, caller, arguments))


@chat_tool
class UseTool(ChatTool):
    name = "use_tool"
    description = "Call a tool that find_tools gave, by its name and with its arguments."
    label = _("Using a tool")
    arguments = UseArguments

    def stands_for(self, args: Any) -> tuple[str, Any] | None:
        try:
            used = UseArguments.model_validate(args)
        except ValidationError:
            return None
        return used.name, used.args or {}

    async def run(self, toolbox: Toolbox, arguments: UseArguments) -> ToolReply:
        if (own := toolbox.chat_tools.get(arguments.name)) and own is not self:
            return await toolbox.call_chat_tool(own, arguments.args or {})
        return await toolbox.call_data_tool(arguments.name, arguments.args or {})


def _find(caller: Caller, arguments: FindArguments) -> Any:
    with caller.activated():
        matches = Catalogue(caller).search(arguments.query)
        page = matches[arguments.offset :][: DESCRIBED + NAMED]
        described = [spec_of(tool, caller) for tool in page[:DESCRIBED]]
        named = [tool.wire_name for tool in page[DESCRIBED:]]
        listing = to_json({"total": len(matches), "tools": described, "others": named})
        if caller.on_read:
            caller.on_read(FindTools.name, set(reads_of_listing(Rights(caller), listing)))
        return listing
