from typing import Any

from django.utils.translation import gettext_lazy as _
from pydantic import AliasChoices, BaseModel, Field

from copilot.agent.tools import ToolReply
from copilot.toolbox import ChatTool, Toolbox, chat_tool
from mcp_tools import Caller
from mcp_tools.approvals.proposing import check_count
from mcp_tools.execution.run import dispatch
from mcp_tools.tools.steps import Write, Writes


# Other arguments, such as a title, are ignored: the model has no say over the card.
class Item(BaseModel):
    tool: str = ""
    args: dict[str, Any] = Field({}, validation_alias=AliasChoices("args", "arguments"))


class Proposed(Item):
    ids: list[int | str] = Field([], description="make the same write to each of these records")
    items: list[Item] = Field([], description="different writes, in place of tool and args")

    def writes(self) -> list[Write]:
        listed = [Write(item.tool or self.tool, self.args | item.args) for item in self.items]
        repeated = [Write(self.tool, self.args | {"id": key}) for key in dict.fromkeys(self.ids)]
        return [*listed, *repeated] or [Write(self.tool, self.args)]


@chat_tool
class ConfirmAction(ChatTool):
    name = "confirm_action"
    description = (
        "Propose a write by its tool's name and arguments; the user gets a card and decides. "
        "Use it to put many writes on one card, applied all or none."
    )
    label = _("Preparing a change")
    arguments = Proposed

    def is_available(self, caller: Caller) -> bool:
        access = caller.access
        return any(tool.risk != "read" and access.permits(tool) for tool in access.known.values())

    async def run(self, toolbox: Toolbox, arguments: Proposed) -> ToolReply:
        writes = arguments.writes()
        if not all(write.tool for write in writes):
            return ToolReply.error(
                "invalid_arguments", "tool: name the tool that makes the change."
            )
        check_count(len(writes))
        return toolbox.reply_to(
            await dispatch(Writes.of(toolbox.caller, writes, origin=toolbox.origin))
        )
