"""A turn's tools: the caller's data tools, and those that make sense only in a chat."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from copilot.agent.messages import Message
from copilot.agent.model import ToolSpec
from copilot.agent.tools import ToolReply
from mcp_tools import Caller
from mcp_tools.encoding import is_storable, to_json
from mcp_tools.errors import Refusal, describe_invalid
from mcp_tools.execution.run import Outcome, call_tool
from mcp_tools.features import Feature
from mcp_tools.runtime import in_database
from mcp_tools.sql.tools import QueryTool
from mcp_tools.telemetry import ToolOperation
from mcp_tools.tools.base import Arguments
from mcp_tools.tools.schemas import schema_of
from mcp_tools.writes.many import WriteRows

logger = logging.getLogger("copilot")

CARD_NOTE = "Nothing has changed yet. The user sees a card and decides; do not propose this again."


class ChatTool:
    """It reaches the host's data only through `Toolbox.call_data_tool` or `call_tool`."""

    name: str
    description: str
    label: Any = ""
    feature: Feature | None = None
    arguments: type[BaseModel] = Arguments

    def is_available(self, caller: Caller) -> bool:
        """Asked once a turn, off the event loop."""
        return True

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, schema_of(self.arguments))

    def stands_for(self, args: Any) -> tuple[str, Any] | None:
        """The tool that this call only passes on to, and its arguments."""
        return None

    async def run(self, toolbox: "Toolbox", arguments: Any) -> ToolReply:
        """May raise `Refusal`, which becomes an error result."""
        raise NotImplementedError


chat_tools: dict[str, ChatTool] = {}
ChatToolClass = TypeVar("ChatToolClass", bound=type[ChatTool])


def chat_tool(tool_class: ChatToolClass) -> ChatToolClass:
    chat_tools[tool_class.name] = tool_class()
    return tool_class


def chat_tools_for(caller: Caller) -> dict[str, ChatTool]:
    return {
        name: tool
        for name, tool in chat_tools.items()
        if caller.access.chat_tool_denial_reason(tool) is None and tool.is_available(caller)
    }


@dataclass(frozen=True)
class DataResult:
    tool: str
    args: Any
    result: Any


@dataclass
class Toolbox:
    caller: Caller
    turn_id: str
    specs: tuple[ToolSpec, ...]
    chat_tools: dict[str, ChatTool]
    history: list[Message]  # before this turn
    # Fills in the parameters, such as today's date, in the arguments of the named read tool.
    bind: Callable[[str, dict[str, Any]], Any]
    # This turn's successful reads by call id, and its blocks, both in order.
    results: dict[str, DataResult] = field(default_factory=dict)
    blocks: list[dict[str, Any]] = field(default_factory=list)
    call_id: str = ""  # of the call in progress

    @property
    def origin(self) -> str:
        return f"turn:{self.turn_id}"

    async def identify(self, name: str, args: Any) -> tuple[str, str, Any]:
        if (own := self.chat_tools.get(name)) and (meant := own.stands_for(args)):
            name, args = meant
        if own := self.chat_tools.get(name):
            return name, str(own.label or name), args
        access = self.caller.access
        tool = access.named(name)
        if tool and not access.has_judged(tool):
            await in_database(access.permits, tool)
        # A forbidden tool's name and label would tell that it exists.
        if tool and access.permits(tool):
            return tool.name, str(tool.label or tool.name), args
        return name, _("Trying a tool"), args

    async def call(self, call_id: str, name: str, args: Any) -> ToolReply:
        self.call_id = call_id
        if name in self.chat_tools:
            reply = await self.call_chat_tool(self.chat_tools[name], args)
        else:
            reply = await self.call_data_tool(name, args)
        self.blocks += reply.blocks
        return reply

    async def call_data_tool(self, name: str, args: Any) -> ToolReply:
        tool = self.caller.access.named(name)
        source = {"origin": self.origin, "call_id": self.call_id}
        if isinstance(tool, WriteRows) and isinstance(args, dict):
            args = self.bind(QueryTool.name, args)  # its SQL may name today's date too
        if not (tool and tool.risk == "read" and isinstance(args, dict)):
            return self.reply_to(await call_tool(self.caller, name, args, **source))
        # The result keeps its parameters unbound, so that a saved block follows the calendar.
        bound = self.bind(tool.name, args)
        outcome = await call_tool(self.caller, name, bound, **source)
        if outcome.ok:
            self.results.pop(self.call_id, None)  # a reused id must still count as the latest
            self.results[self.call_id] = DataResult(tool.name, args, outcome.result)
        told = outcome.result
        if tool.name == "query_metrics":
            # The groups' keys serve only clicks on a block, and are as long as the rows.
            told = {key: value for key, value in told.items() if key != "keys"}
        return ToolReply(outcome.ok, told, is_reusable=outcome.ok)

    def reply_to(self, outcome: Outcome) -> ToolReply:
        if outcome.card is None:
            return ToolReply(outcome.ok, outcome.result)
        card = {key: outcome.card[key] for key in ("id", "title", "status")}
        return ToolReply(True, {"confirm": card, "note": CARD_NOTE}, blocks=(outcome.card,))

    async def call_chat_tool(self, tool: ChatTool, args: Any) -> ToolReply:
        with ToolOperation(self.call_id, args) as operation:
            operation.set_name(tool.name)
            reply = await self._run_chat_tool(tool, args)
            operation.record_result(reply.ok, reply.result)
        return reply

    async def _run_chat_tool(self, tool: ChatTool, args: Any) -> ToolReply:
        if not (isinstance(args, dict) and is_storable(args)):
            return ToolReply.error("invalid_arguments", _("The arguments must be a JSON object."))
        try:
            return await tool.run(self, tool.arguments.model_validate(args))
        except ValidationError as error:
            return ToolReply.error("invalid_arguments", describe_invalid(error))
        except Refusal as refusal:
            return ToolReply(False, to_json(refusal.as_json()))
        except Exception:
            logger.exception("The tool %s failed.", tool.name)
            message = _("The tool failed. The cause is in the server's log.")
            return ToolReply.error("tool_failed", message)
