from typing import Annotated

from django.utils.translation import gettext_lazy as _
from pydantic import StringConstraints

from copilot.agent.tools import ToolReply
from copilot.learning import conf, memories
from copilot.learning.models import MAX_TEXT_CHARS, Memory
from copilot.toolbox import ChatTool, Toolbox, chat_tool
from mcp_tools import Caller
from mcp_tools.encoding import to_json
from mcp_tools.features import Feature
from mcp_tools.runtime import in_database
from mcp_tools.tools.base import Arguments


class SaveArguments(Arguments):
    text: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_CHARS)
    ]


@chat_tool
class SaveMemory(ChatTool):
    name = "save_memory"
    description = "Remember a preference for later chats, only when the user themselves asks."
    label = _("Remembering this")
    feature = Feature.USE_MEMORY
    arguments = SaveArguments

    def is_available(self, caller: Caller) -> bool:
        return conf.MEMORY_CHARS.get() > 0 and "write" in caller.scopes

    async def run(self, toolbox: Toolbox, arguments: SaveArguments) -> ToolReply:
        memory = await in_database(memories.save, toolbox.caller, arguments.text)
        return ToolReply(True, {"saved": True, "id": str(memory.pk)})


@chat_tool
class ListMemories(ChatTool):
    name = "list_memories"
    description = "List what is remembered of the user, who can delete any of it in Settings."
    label = _("Reading memories")
    feature = Feature.USE_MEMORY

    def is_available(self, caller: Caller) -> bool:
        return conf.MEMORY_CHARS.get() > 0

    async def run(self, toolbox: Toolbox, arguments: Arguments) -> ToolReply:
        own = await in_database(Memory.objects.active_for, toolbox.caller)
        return ToolReply(True, {"memories": [to_json(memory.as_json()) for memory in own]})
