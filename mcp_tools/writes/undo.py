"""Proposing the opposite of an applied card."""

from collections import defaultdict
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.proposing import ProposingTool, Row, Rows, allow_time_for
from mcp_tools.approvals.reading import find_proposal
from mcp_tools.audit.redaction import masked
from mcp_tools.caller import Caller
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.execution.run import call_tool
from mcp_tools.tools.base import Arguments, Call
from mcp_tools.tools.steps import Step, Write, runs_of, steps_of
from mcp_tools.writes.deletion import MAX_NAMES_SHOWN
from mcp_tools.writes.many import previewed
from mcp_tools.writes.tools import WriteTool

STATUS_BY_ERROR = {"not_permitted": 403, "timeout": 503, "tool_failed": 500}


class UndoArguments(Arguments):
    id: str


class UndoCard(ProposingTool):
    name = "undo_card"
    label = _("Preparing a change")
    arguments = UndoArguments

    def denial_reason(self, caller: Caller) -> str | None:
        return None  # each of its writes needs the right to its own tool

    def find_rows(self, call: Call, arguments: UndoArguments) -> Rows:
        proposal = find_proposal(call.caller, arguments.id)
        writes = _opposite_writes(call.caller, _reversals_of(proposal))
        allow_time_for(call, len(writes))
        rows = list[Row]()
        for tool, calls in runs_of(steps_of(call, writes)):
            assert isinstance(tool, WriteTool)
            target = tool.target(call.caller)
            target.preload([each.args["id"] for each in calls])
            rows += previewed(tool, target, [Step(each, tool) for each in calls])
        effects = _left_alone(rows)
        if all(row.problem for row in rows):
            message = " ".join([gettext("There is nothing left to undo."), *effects])
            raise ToolError(message, "stale")
        return Rows(rows, effects, undoes=proposal)


def caller_to_undo(caller: Caller, proposal: Proposal) -> Caller:
    """The language decides which translation of a field is written, so it is the card's own."""
    time_zone, language = ZoneInfo(proposal.time_zone), proposal.language or caller.language
    return replace(caller, time_zone=time_zone, language=language)


async def propose_undo(caller: Caller, proposal: Proposal) -> dict[str, Any]:
    """Returns the new card, or raises a refusal with an HTTP status."""
    caller = caller_to_undo(caller, proposal)
    outcome = await call_tool(caller, UndoCard.name, {"id": proposal.id}, origin=proposal.origin)
    if outcome.card is None:
        code = outcome.result["error"]
        raise Refusal(code, outcome.result["message"], STATUS_BY_ERROR.get(code, 409))
    return outcome.card


def _reversals_of(proposal: Proposal) -> list[dict[str, Any]]:
    if proposal.status != Proposal.Status.APPLIED:
        raise ToolError(gettext("Only a change that was made can be undone."), "not_undoable")
    if proposal.undo_until is None:
        raise ToolError(gettext("This change cannot be undone."), "not_undoable")
    if proposal.undo_until <= timezone.now():
        raise ToolError(gettext("The time in which this could be undone is over."), "expired")
    return proposal.reversals


def _opposite_writes(caller: Caller, reversals: list[dict[str, Any]]) -> list[Write]:
    """Their arguments are shown and logged, so the real values of masked fields travel apart."""
    writes, plain = [], {}
    for reversal in reversals:
        name, values = reversal["tool"], reversal.get("values", {})
        if name not in plain:
            tool = caller.access.find(name)
            assert isinstance(tool, WriteTool)
            plain[name] = tool.target(caller).plain
        if values or "dependants" in reversal:
            shown = {k: v if k in plain[name] else masked(v) for k, v in values.items()}
            writes.append(Write(name, {"id": reversal["id"], **shown}, reversal))
    if not writes:
        raise ToolError(gettext("There is nothing left to undo."), "stale")
    return writes


def _left_alone(rows: list[Row]) -> list[str]:
    names = defaultdict(list)
    for row in rows:
        if row.problem:
            names[row.problem].append(row.preview.row["name"])
    message, sentences = gettext("Left alone: %(names)s. %(reason)s"), []
    for reason, some in list(names.items())[:MAX_NAMES_SHOWN]:
        more = ", …" if len(some) > MAX_NAMES_SHOWN else ""
        listed = ", ".join(some[:MAX_NAMES_SHOWN]) + more
        sentences.append(message % {"names": listed, "reason": reason})
    return sentences
