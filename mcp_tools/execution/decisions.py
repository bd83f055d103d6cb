"""Approving or rejecting a card. Every entrance calls `decide`."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import translation
from django.utils.translation import gettext as _

from mcp_tools.approvals.edits import edits_of, rows_to_write
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.outcomes import Decision, message_for
from mcp_tools.approvals.reading import find_proposal
from mcp_tools.audit import log
from mcp_tools.audit.models import AuditEntry
from mcp_tools.bearer import require_scope
from mcp_tools.caller import Caller
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.execution.applying import Approval
from mcp_tools.execution.run import Outcome, dispatch, run_tool
from mcp_tools.runtime import in_database, spawn
from mcp_tools.signals import proposal_decided
from mcp_tools.tools.base import WriteProgress
from mcp_tools.tools.steps import Write

Status = Proposal.Status
Values = dict[str, Any] | None

PAGE, MCP = "page", "mcp"  # entrances


def require_right_to_decide(caller: Caller, proposal: Proposal, approved: bool) -> None:
    require_scope(caller, "approve")
    if approved:
        require_scope(caller, "write")
    # An MCP client's model can often make HTTP requests, and must not answer for its user.
    if proposal.entrance == MCP and caller.entrance != PAGE:
        is_same_client = (caller.entrance, caller.token_id) == (MCP, proposal.token)
        if not is_same_client:
            message = _("Decide on this card in the MCP client that asked, or on its page.")
            raise Refusal("not_permitted", message, 403)


async def decide(
    caller: Caller,
    proposal_id: str,
    approved: bool,
    values: Values = None,
    skip: Sequence[int] = (),
    progress: WriteProgress | None = None,
) -> Decision:
    """Raises a 404 for a card that is not the caller's, and a 403 if they have no say in it.

    `skip` has the numbers of the rows that were unticked. `progress` is kept up to date.
    """

    async def see_through() -> Decision | Refusal:
        with translation.override(caller.language):
            try:
                opened = await in_database(_open, caller, proposal_id, approved, values, skip)
            except Refusal as refusal:
                return refusal
            if isinstance(opened, Decision):
                return opened
            opened.progress = progress or opened.progress
            opened.progress.total = len(opened.writes)
            return await in_database(_close, opened, await dispatch(opened))

    # Once given, an approval runs to its end, even if nobody waits for it any more.
    ended = await asyncio.shield(asyncio.wrap_future(spawn(see_through())))
    if isinstance(ended, Refusal):
        raise ended
    return ended


def decide_now(
    caller: Caller,
    proposal_id: str,
    approved: bool,
    values: Values = None,
    skip: Sequence[int] = (),
) -> Decision:
    """The same on this thread, where a tool that hangs cannot be abandoned."""
    with translation.override(caller.language):
        opened = _open(caller, proposal_id, approved, values, skip)
        return opened if isinstance(opened, Decision) else _close(opened, run_tool(opened))


def approval_of(caller: Caller, proposal: Proposal) -> Approval:
    """The card as it was proposed, for the audit log and for a turn's steps."""
    if proposal.items_json:
        args = {"rows": proposal.as_card()["summary"]["total"]}
        return Approval(
            caller, proposal.tool, args, origin=proposal.origin, writes=[], proposal=proposal
        )
    writes = [Write(write["tool"], write["args"]) for write in proposal.writes]
    return Approval.of(caller, writes, origin=proposal.origin, proposal=proposal)


def _approval_to_run(
    caller: Caller, proposal: Proposal, edits: dict[str, Any], skip: Sequence[int]
) -> Approval:
    numbers, stored = rows_to_write(proposal, skip), proposal.writes
    chosen = [stored[number] for number in numbers]
    undo = dict(enumerate(proposal.undoes.reversals)) if proposal.undoes else {}
    if proposal.undoes and not undo:
        raise ToolError(_("The time in which this could be undone is over."), "expired")
    writes = [Write(w["tool"], w["args"] | edits, undo.get(w.get("undoes", -1))) for w in chosen]
    approval = Approval.of(caller, writes, origin=proposal.origin, proposal=proposal, edits=edits)
    approval.is_approved, approval.skip, approval.numbers = True, sorted(set(skip)), numbers
    approval.fingerprints = [write["fingerprint"] for write in chosen]
    if proposal.items_json:
        # Its result is a count, so no row is read back.
        approval.name, approval.args, approval.max_rows = proposal.tool, {"rows": len(writes)}, 0
    return approval


def _open(
    caller: Caller, proposal_id: str, approved: bool, values: Values, skip: Sequence[int]
) -> Approval | Decision:
    """All that can be settled without running a tool."""
    proposal = find_proposal(caller, proposal_id)
    # A new caller, with the rights of this moment.
    time_zone, language = ZoneInfo(proposal.time_zone), proposal.language or caller.language
    caller = replace(caller, user=proposal.user, time_zone=time_zone, language=language)
    caller.require_admitted()
    require_right_to_decide(caller, proposal, approved)
    unedited = approval_of(caller, proposal)
    if proposal.current_status != Status.PENDING:
        return _too_late(unedited)
    if not approved:
        if not proposal.move(Status.PENDING, Status.REJECTED):
            return _too_late(unedited)
        log.record(unedited, outcome=AuditEntry.Outcome.REJECTED, proposal=proposal.id)
        return _announce(unedited, _decision(unedited, ok=True))
    try:
        edits = edits_of(proposal, values or {}, is_typed=caller.entrance == PAGE)
        return _approval_to_run(caller, proposal, edits, skip)
    except ToolError as error:
        log.record(unedited, error, proposal=proposal.id)
        return _still_pending(unedited, error.as_json())


def _close(approval: Approval, outcome: Outcome) -> Decision:
    proposal = approval.proposal
    if outcome.ok:
        # Nothing here touches the database, so nothing can turn a committed write into a failure.
        for name, value in approval.applied_fields.items():
            setattr(proposal, name, value)
        message = _("Done: %(title)s.") % {"title": proposal.as_card()["title"]}
        return _announce(approval, _decision(approval, message, outcome.result, ok=True))
    status = _status_after(approval, outcome.result["error"])
    held = Status.RUNNING if approval.has_committed_claim else Status.PENDING
    if status != Status.PENDING and proposal.move(held, status, result_json=dumps(outcome.result)):
        return _announce(approval, _decision(approval, result=outcome.result))
    proposal.refresh_from_db()
    if proposal.current_status == Status.PENDING:
        return _still_pending(approval, outcome.result)
    return _decision(approval)


def _status_after(approval: Approval, error: str) -> str:
    if error == "stale":
        return Status.STALE
    if not approval.has_committed_claim:
        # Nothing was written, and where trying again could help, the card is left as it is.
        can_retry = error in ("invalid_arguments", "timeout", "already_decided")
        return Status.PENDING if can_retry else Status.FAILED
    has_crashed = error == "tool_failed" and not approval.can_roll_back
    is_unknown = has_crashed or error in ("timeout", "outcome_unknown")
    return Status.UNKNOWN if is_unknown else Status.FAILED


def _too_late(approval: Approval) -> Decision:
    proposal = approval.proposal
    proposal.refresh_from_db()
    log.record(approval, ToolError("", "already_decided"), proposal=proposal.id)
    stored, current = proposal.status, proposal.current_status
    if stored != current and proposal.move(stored, current):
        return _announce(approval, _decision(approval))
    return _decision(approval)


def _still_pending(approval: Approval, failure: dict[str, Any]) -> Decision:
    errors = failure.get("errors") or {}
    if not errors and failure["error"] == "invalid_arguments":
        errors = {name: [failure["message"]] for name in approval.edits or ["__all__"]}
    message = f"{failure['message']} {message_for(approval.proposal)}"
    return replace(_decision(approval, message, failure), errors=errors)


def _decision(
    approval: Approval, message: str = "", result: Any = None, *, ok: bool = False
) -> Decision:
    proposal = approval.proposal
    status, message = proposal.current_status, message or message_for(proposal)
    if not ok and result is None:
        result = {"error": "already_decided", "message": message}
    ran: dict[str, Any] = {"edits": approval.edits, "args": approval.args}
    return Decision(proposal, status, message, ok, result=result, ms=approval.elapsed_ms, **ran)


def _announce(approval: Approval, decision: Decision) -> Decision:
    caller = approval.caller
    with caller.activated():
        proposal_decided.send_robust(
            Proposal, caller=caller, proposal=decision.proposal, decision=decision
        )
    return decision
