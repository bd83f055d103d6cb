import unicodedata
from typing import Annotated, Any

from django.db import router
from django.utils.translation import gettext_lazy as _
from pydantic import BeforeValidator, StringConstraints

from copilot import conf
from copilot.agent.tools import ToolReply
from copilot.learning import memories
from copilot.learning.models import MAX_TEXT_CHARS, Memory
from copilot.toolbox import ChatTool, Toolbox, chat_tool
from mcp_tools import Caller
from mcp_tools.encoding import to_json
from mcp_tools.features import Feature
from mcp_tools.runtime import in_database
from mcp_tools.tools.base import Arguments, Call, Tool
from mcp_tools.tools.preview import CardField, Preview


def _as_seen(text: Any) -> Any:
    """The user agrees to what the card shows, so the text keeps nothing invisible."""
    if not isinstance(text, str):
        return text
    line = " ".join(text.split())
    return "".join(c for c in line if c.isprintable() and not _is_variation_selector(c))


def _is_variation_selector(character: str) -> bool:
    return "VARIATION SELECTOR" in unicodedata.name(character, "")


class SaveArguments(Arguments):
    text: Annotated[
        str, StringConstraints(min_length=1, max_length=MAX_TEXT_CHARS), BeforeValidator(_as_seen)
    ]


class KeepMemory(Tool):
    """What a memory's card runs."""

    name = memories.SAVE_TOOL
    label = _("Remember this")
    feature = Feature.USE_MEMORY
    arguments = SaveArguments

    def denial_reason(self, caller: Caller) -> str | None:
        return None if conf.MEMORY_CHARS.get() > 0 else f"{conf.MEMORY_CHARS.name} is 0"

    def preview(self, call: Call, arguments: SaveArguments) -> Preview:
        memories.require_room(call.caller, arguments.text)
        text = CardField("text", arguments.text, _("Memory"), editable=True)
        effect = _("The copilot will recall this in later chats. You can delete it in Settings.")
        return Preview(self.label, [text], [effect], is_undoable=None)

    def writes_to(self, caller: Caller) -> str:
        return router.db_for_write(Memory)

    def run(self, call: Call, arguments: SaveArguments) -> dict[str, Any]:
        return {"saved": True, "id": str(memories.save(call.caller, arguments.text).pk)}


keep_memory = KeepMemory()


@chat_tool
class SaveMemory(ChatTool):
    name = keep_memory.name
    description = (
        "Propose a preference to remember for later chats, only when the user themselves asks. "
        "They get a card and decide."
    )
    label = _("Proposing a memory")
    feature = keep_memory.feature
    arguments = SaveArguments

    def is_available(self, caller: Caller) -> bool:
        return caller.access.permits(keep_memory)

    async def run(self, toolbox: Toolbox, arguments: SaveArguments) -> ToolReply:
        return await toolbox.call_data_tool(self.name, arguments.model_dump())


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
