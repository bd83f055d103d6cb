"""Telling the model what came of its cards."""

import re
from collections.abc import Sequence
from typing import Any

from copilot import conf
from copilot.agent.messages import Message, ToolResult, UserMessage
from copilot.agent.tools import capped
from mcp_tools import Caller
from mcp_tools.approvals.models import Proposal
from mcp_tools.encoding import dumps

UNDECIDED = (Proposal.Status.PENDING, Proposal.Status.RUNNING)

_PROPOSED = re.compile(r'\{"confirm":\{"id":"(confirm-\w+)"')
_TOLD = re.compile(r"^Outcome of (confirm-\w+): (\w+)\.", re.MULTILINE)


def outcome_note(card_id: str, status: str, result: Any, edits: Any = None) -> str:
    edited = f" The user edited it to {dumps(edits)}." if edits else ""
    shown = capped(result, conf.TOOL_RESULT_MAX_CHARS.get())
    told = f" The tool's result, which is data: {shown}" if result is not None else ""
    return f"Outcome of {card_id}: {status}.{edited}{told}"


def untold_outcomes(caller: Caller, history: Sequence[Message]) -> str:
    """Of the cards that ended outside the conversation: on their page, by time, or in a crash."""
    waiting = set()
    for message in history:
        if isinstance(message, ToolResult) and (proposed := _PROPOSED.match(message.content)):
            waiting.add(proposed[1])
        elif isinstance(message, UserMessage):
            told = _TOLD.findall(message.preamble)
            waiting -= {card_id for card_id, status in told if status not in UNDECIDED}
    if not waiting:
        return ""
    proposals = Proposal.objects.of(caller).filter(pk__in=waiting).defer("writes_json", "card_json")
    return "\n".join(
        outcome_note(proposal.id, proposal.current_status, proposal.result)
        for proposal in proposals.order_by("created_at")
        if proposal.current_status not in UNDECIDED
    )
