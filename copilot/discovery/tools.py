"""On a large site the model finds its tools, and calls them, through these two."""

import json
from typing import Annotated, Any

from django.utils.translation import gettext_lazy as _
from pydantic import BeforeValidator, Field, ValidationError

from copilot import prompt
from copilot.agent.tools import ToolReply
from copilot.discovery.offer import offer_for, spec_of
from copilot.discovery.search import Catalogue
from copilot.toolbox import ChatTool, Toolbox, chat_tool
from mcp_tools import Caller
from mcp_tools.encoding import to_json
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


class _ForLargeSites(ChatTool):
    def is_available(self, caller: Caller) -> bool:
        return bool(offer_for(caller).index)


@chat_tool
class FindTools(_ForLargeSites):
    name = "find_tools"
    description = "Search all of the user's tools. Gives the best matches with their arguments."
    label = _("Looking for the right tool")
    arguments = FindArguments

    async def run(self, toolbox: Toolbox, arguments: FindArguments) -> ToolReply:
        caller = toolbox.caller
        return ToolReply(True, await in_lane(Tool.lane, caller.user.pk, _find, caller, arguments))


@chat_tool
class UseTool(_ForLargeSites):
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
        return await toolbox.call_data_tool(arguments.name, arguments.args or {})


def _find(caller: Caller, arguments: FindArguments) -> Any:
    with caller.activated():
        matches = Catalogue(caller).search(arguments.query)
        page = matches[arguments.offset :][: DESCRIBED + NAMED]
        described = [spec_of(tool, caller) for tool in page[:DESCRIBED]]
        named = [tool.wire_name for tool in page[DESCRIBED:]]
        return to_json({"total": len(matches), "tools": described, "others": named})


def tool_index(caller: Caller) -> str:
    index = offer_for(caller).index
    if not index:
        return ""
    return (
        "The user has more tools than you were given, to read and maybe change what is listed "
        "below. Search with find_tools before you say that something cannot be done, and call "
        f"what you find with use_tool.\n{index}"
    )


prompt.sections.append(tool_index)
