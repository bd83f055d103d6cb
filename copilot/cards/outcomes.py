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
from mcp_tools.policy.footprints import reads_of_result
from mcp_tools.policy.rights import Rights

UNDECIDED = (Proposal.Status.PENDING, Proposal.Status.RUNNING)

_PROPOSED = re.compile(r'\{"confirm":\{"id":"(confirm-\w+)"')
_TOLD = re.compile(r"^Outcome of (confirm-\w+): (\w+)\.", re.MULTILINE)


def outcome_note(card_id: str, status: str, result: Any, edits: Any = None) -> str:
    edited = f" The user edited it to {dumps(edits)}." if edits else ""
    shown = capped(result, conf.TOOL_RESULT_MAX_CHARS.get())
    told = f" The tool's result, which is data: {shown}" if result is not None else ""
    return f"Outcome of {card_id}: {status}.{edited}{told}"


def unreported_outcomes(caller: Caller, history: Sequence[Message]) -> str:
    """Tell the model of cards that ended elsewhere: on their page, by expiry or in a crash."""
    waiting = set()
    for message in history:
        if isinstance(message, ToolResult) and (proposed := _PROPOSED.match(message.content)):
            waiting.add(proposed[1])
        elif isinstance(message, UserMessage):
            told = _TOLD.findall(message.preamble)
            waiting -= {card_id for card_id, status in told if status not in UNDECIDED}
    if not waiting:
        return ""
    proposals = Proposal.objects.of(caller).filter(pk__in=waiting).without_rows().defer("card_json")
    return "\n".join(
        outcome_note(proposal.id, proposal.current_status, _result_to_tell(caller, proposal))
        for proposal in proposals.order_by("created_at")
        if proposal.current_status not in UNDECIDED
    )


def _result_to_tell(caller: Caller, proposal: Proposal) -> Any:
    """It was read outside any turn and under earlier rights, so it becomes this turn's read."""
    tool, rights = caller.access.named(proposal.tool), Rights(caller)
    if proposal.status != Proposal.Status.APPLIED:
        return proposal.result
    reads = set(reads_of_result(rights, tool, proposal.result)) if tool else None
    if reads is None or not rights.allow(reads):
        return None
    if caller.on_read:
        caller.on_read(proposal.tool, reads)
    return proposal.result
