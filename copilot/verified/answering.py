"""Answering a verified question from its spec, with no model."""

import time
import uuid

from django.utils.translation import gettext as _

from copilot.agent.events import BlockShown, TextDelta, ToolFinished, ToolStarted
from copilot.agent.loop import Progress
from copilot.agent.messages import AssistantMessage, Replay, ToolCall, ToolResult
from copilot.agent.tools import capped
from copilot.blocks.run import Block, fitting_block, result_of, run_spec
from copilot.blocks.spec import Spec
from copilot.blocks.summary import summary
from copilot.toolbox import Toolbox
from copilot.verified.badges import badge_for
from copilot.verified.library import Entry, Stored
from copilot.verified.matching import call_of
from mcp_tools.encoding import dumps_plain
from mcp_tools.errors import Refusal
from mcp_tools.runtime import in_database

AUTHOR = "verified"


async def answer_from_spec(toolbox: Toolbox, entry: Entry, result_chars: int) -> list[Progress]:
    """The steps of a turn in which a model made the verified call, so that follow-ups work.

    There are none if the spec fails. The model then answers, and the user learns nothing of it.
    """
    started_at = time.monotonic()
    try:
        block = await _run(toolbox, entry)
    except Refusal:
        return []
    name, args = call_of(Spec.model_validate(block))
    if name not in toolbox.chat_tools:
        return []
    row = entry.row if isinstance(entry, Stored) else None
    block |= await in_database(badge_for, toolbox.caller, row, toolbox.turn_id)
    call = ToolCall(f"call_{uuid.uuid4().hex[:12]}", name, dumps_plain(args))
    told, ms = summary(block), round((time.monotonic() - started_at) * 1000)
    sql = entry.source.sql  # from which a small model drafts a follow-up
    if block.get("verified"):
        text = _("This answer comes from a verified query, run on your data just now.")
    else:
        text = _("A metric in this answer has changed since its query was verified.")
    return [
        AssistantMessage(calls=(call,), replay=Replay(AUTHOR, sql) if sql else None),
        ToolStarted(call.id, name, str(toolbox.chat_tools[name].label), args),
        ToolFinished(call.id, name, args, ms, told, True),
        BlockShown(block),
        ToolResult(call.id, name, capped(told, result_chars)),
        TextDelta(text),
        AssistantMessage(text),
    ]


async def _run(toolbox: Toolbox, entry: Entry) -> Block:
    caller = toolbox.caller
    if isinstance(entry, Stored):
        # One from the review queue has no title, since the asker's stays behind.
        spec = entry.spec.model_copy(update={"title": entry.spec.title or entry.question[:200]})
        return await run_spec(caller, spec, origin=toolbox.origin)
    result = await result_of(caller, entry.source, origin=toolbox.origin)
    return await in_database(fitting_block, caller, entry.source, result, entry.question)
