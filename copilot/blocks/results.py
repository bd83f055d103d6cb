"""Finding the earlier result that a render tool refers to."""

import json
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from copilot.agent.messages import AssistantMessage, ToolCall, ToolResult
from copilot.agent.tools import arguments_of
from copilot.blocks.spec import Source
from copilot.discovery.tools import UseArguments, UseTool
from copilot.toolbox import DataResult, Toolbox
from mcp_tools.errors import ToolError

NOT_DATA = ("db_schema", "find_models")


def find_result(toolbox: Toolbox, id: str | None) -> tuple[Source, DataResult | None]:
    """Find a result by the id of its call or its block. With no id, find the latest.

    Only this turn's reads come with their rows. Any other is run again, under today's rights.
    """
    found: dict[str, tuple[Source, DataResult | None]] = {
        key: (source, None) for key, source in _earlier_sources(toolbox).items()
    }
    for block in toolbox.blocks:
        if "source" in block:
            found[block["id"]] = Source(**block["source"]), None
    for key, kept in toolbox.results.items():
        if kept.tool not in NOT_DATA:
            found.pop(key, None)
            found[key] = Source(tool=kept.tool, args=kept.args), kept
    if not found:
        raise ToolError(_("There is no result to show yet. Give “query” or “sql”."), "no_result")
    if id and id not in found:
        message = _("There is no result “%(id)s”. The latest are: %(ids)s.")
        raise ToolError(message % {"id": id[:100], "ids": ", ".join(list(found)[-8:])}, "no_result")
    return found[id or next(reversed(found))]


def _earlier_sources(toolbox: Toolbox) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    calls: dict[str, ToolCall] = {}
    for message in toolbox.history:
        if isinstance(message, AssistantMessage):
            calls = {call.id: call for call in message.calls}
        elif isinstance(message, ToolResult) and not message.is_error and message.call_id in calls:
            call = calls[message.call_id]
            block_id = _block_id(message) if call.name in toolbox.chat_tools else None
            if source := _source_of(toolbox, call, sources, is_shown=bool(block_id)):
                for key in filter(None, [call.id, block_id]):
                    sources.pop(key, None)
                    sources[key] = source
    return sources


def _source_of(
    toolbox: Toolbox, call: ToolCall, earlier: dict[str, Source], is_shown: bool
) -> Source | None:
    args = arguments_of(call)
    if not isinstance(args, dict):
        return None
    name = call.name
    if name == UseTool.name:
        used = UseArguments.model_validate(args)
        name, args = used.name, used.args or {}
    if is_shown:
        if args.get("query"):
            return Source.of_query(args["query"])
        if args.get("sql"):
            return Source.of_sql(args["sql"], args.get("params"), args.get("allow_repeats"))
        if args.get("source"):
            return Source(**args["source"])
        return earlier.get(args.get("result") or next(reversed(earlier), ""))
    tool = toolbox.caller.access.named(name)
    is_data = tool and tool.risk == "read" and tool.name not in NOT_DATA
    return Source(tool=tool.name, args=args) if tool and is_data else None


def _block_id(result: ToolResult) -> Any:
    """A data block's, which the model is told along with its columns."""
    with suppress(ValueError):
        match json.loads(result.content):
            case {"block": str(block_id), "columns": _}:
                return block_id
    return None
