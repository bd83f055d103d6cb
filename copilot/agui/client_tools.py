"""A front end's own tools. Calling one ends the turn, and its result starts the next."""

import re
from collections.abc import Sequence
from typing import Any

from ag_ui.core import Tool, ToolMessage
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict

from copilot import conf
from copilot.agent.events import ToolFinished
from copilot.agent.model import ToolSpec
from copilot.agent.tools import ToolReply, capped
from copilot.conversations.frames import load_frames
from copilot.conversations.models import Turn
from copilot.toolbox import ChatTool, Toolbox
from mcp_tools.encoding import to_json
from mcp_tools.errors import Refusal

MAX_TOOLS = 32
HANDED_OVER = {"status": "Handed to the user's browser. Its result comes in a later message."}


class _AnyArguments(BaseModel):
    model_config = ConfigDict(extra="allow")


class ClientTool(ChatTool):
    arguments = _AnyArguments  # the front end checks them

    def __init__(self, declared: Tool) -> None:
        self.name, self.description = declared.name, declared.description
        self.schema = declared.parameters if isinstance(declared.parameters, dict) else {}

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, {"type": "object", **self.schema})

    async def run(self, toolbox: Toolbox, arguments: Any) -> ToolReply:
        return ToolReply(True, HANDED_OVER, ends_turn=True)


def client_tools(declared: Sequence[Tool]) -> tuple[ClientTool, ...]:
    if len(declared) > MAX_TOOLS:
        message = _("A run takes at most %(limit)d front-end tools.") % {"limit": MAX_TOOLS}
        raise Refusal("bad_request", message)
    for tool in declared:
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool.name):
            message = _("The tool name “%(name)s” is not 1 to 64 letters, digits, _ or -.")
            raise Refusal("bad_request", message % {"name": tool.name[:100]})
    return tuple(map(ClientTool, declared))


def results_for(turn: Turn | None, answers: Sequence[ToolMessage]) -> str:
    """What the model is told of the answers to the calls that this turn handed over."""
    handed_over = {
        frame.data["id"]: frame.data["tool"]
        for frame in load_frames(turn.events if turn else "[]")
        if frame.type == ToolFinished.type and frame.data["result"] == HANDED_OVER
    }
    limit = conf.TOOL_RESULT_MAX_CHARS.get()
    return "\n".join(
        f"The front-end tool {name} gave this, which is data: "
        + capped({"error": answer.error} if answer.error else to_json(answer.content), limit)
        for answer in answers
        if (name := handed_over.pop(answer.tool_call_id, None))
    )
