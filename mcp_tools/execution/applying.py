"""Running an approved proposal at most once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db import router
from django.utils import timezone
from django.utils.translation import gettext as _

from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.proposing import allow_time_for, check_together, title_of
from mcp_tools.approvals.summary import summarize
from mcp_tools.encoding import dumps, dumps_plain, to_json
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.execution.commit import Commit, store_with_write
from mcp_tools.tools.base import WriteRefused
from mcp_tools.tools.preview import Applied
from mcp_tools.tools.steps import Step, Writes, accepted, fingerprint_each, preview_each

Status = Proposal.Status

# A write that commits at the last moment needs this long to say so.
GRACE = timedelta(seconds=2)
# The row has gone, a masked field that was empty has been filled, or an undo's row has moved on.
STALE_ERRORS = ("not_found", "masked_field", "stale")


@dataclass(kw_only=True)
class Approval(Writes):
    proposal: Proposal
    edits: dict[str, Any] = field(default_factory=dict)
    skip: Sequence[int] = ()
    # For each of its writes: its number on the card, and what its row was like then.
    numbers: Sequence[int] = ()
    fingerprints: Sequence[str] = ()
    has_committed_claim: bool = False
    can_roll_back: bool = True
    applied_fields: dict[str, Any] = field(default_factory=dict)  # of the proposal


def apply(approval: Approval, commit: Commit) -> Any:
    if approval.proposal.items_json:
        approval.caller.access.find(approval.proposal.tool)  # the right to it may have gone too
    steps = approval.steps()
    try:
        return _apply(approval, steps, commit)
    except WriteRefused as refused:
        raise _named(approval, steps, refused) from None


def _apply(approval: Approval, steps: Sequence[Step], commit: Commit) -> Any:
    check_together(steps)
    proposal, database = approval.proposal, steps[0].database
    allow_time_for(approval, len(steps), database)
    shares_transaction = database == router.db_for_write(Proposal)
    if not shares_transaction:
        # No rollback can take this write and its claim back together, so the claim goes first and
        # stays. The check before it lets a user mend a bad value without losing the card.
        _check(approval, steps, in_full=True)
        _claim(approval)
        approval.has_committed_claim, approval.can_roll_back = True, database is not None

    def before() -> None:
        if shares_transaction:
            _claim(approval)
        # Now with the rows locked. Edits get all the scrutiny that the proposed values had.
        _check(approval, steps, in_full=bool(approval.edits))

    def after(used: str | None, applied: list[Applied]) -> None:
        if proposal.items_json:
            commit.result = {"applied": True, "count": len(steps), "unticked": len(approval.skip)}
        fields = approval.applied_fields = _applied_fields(approval, steps, applied, commit.result)
        store_with_write(
            used, Proposal, lambda: Proposal.objects.filter(pk=proposal.pk).update(**fields)
        )

    return commit.write(steps, before, after, proposal.id)


def _applied_fields(
    approval: Approval, steps: Sequence[Step], applied: Sequence[Applied], result: Any
) -> dict[str, Any]:
    """The card as it will stay: with what was really stored, and what it takes to undo it."""
    proposal = approval.proposal
    card = json.loads(proposal.card_json)
    fields: dict[str, Any] = {"status": Status.APPLIED, "result_json": dumps(result)}
    items = card.get("items") or proposal.items
    is_altered = False
    for number, done in zip(approval.numbers, applied, strict=True):
        values = approval.edits | done.stored
        for shown in (items[number] if items else card)["fields"]:
            if shown["k"] in values and (value := to_json(values[shown["k"]])) != shown["v"]:
                shown["v"], is_altered = value, True
    if items and (is_altered or approval.skip):
        card["summary"] = summarize(items, approval.skip)
    if approval.skip:
        tools, name = [step.tool for step in steps], items[approval.numbers[0]].get("name", "")
        card["title"] = title_of(tools, name, is_undo=bool(proposal.undoes_id))
    if is_altered and proposal.items_json:
        fields["items_json"] = dumps_plain(items)
    undo = [done.undo for done in applied]
    if (hours := card.get("undoHours")) and all(undo):
        fields["undo_json"] = dumps_plain(undo)
        fields["undo_until"] = timezone.now() + timedelta(hours=hours)
    return fields | {"card_json": dumps(card)}


def _claim(approval: Approval) -> None:
    now = timezone.now()
    waiting = Proposal.objects.filter(
        pk=approval.proposal.pk, status=Status.PENDING, expires_at__gt=now
    )
    runs_until = now + timedelta(seconds=approval.time_limit.remaining) + GRACE
    if not waiting.update(status=Status.RUNNING, decided_at=now, runs_until=runs_until):
        raise ToolError(_("This card is no longer waiting for approval."), "already_decided")


def _check(approval: Approval, steps: Sequence[Step], *, in_full: bool) -> None:
    """See that the rows are still as the card showed them."""
    found: Sequence[str | Refusal]
    if in_full:
        found = [p if isinstance(p, Refusal) else p.fingerprint for p in preview_each(steps)]
    else:
        found = fingerprint_each(steps)
    for step, now, then in zip(steps, found, approval.fingerprints, strict=True):
        if now.code in STALE_ERRORS if isinstance(now, Refusal) else now != then:
            message = _("The record has changed since this card was made, so nothing was done.")
            raise WriteRefused(step.call, ToolError(message, "stale"))
    accepted(steps, found)


def _named(approval: Approval, steps: Sequence[Step], refused: WriteRefused) -> Refusal:
    """A refusal that says which row of the table it is about."""
    refusal, items = refused.refusal, approval.proposal.items
    if not items:
        return refusal
    at = next(at for at, step in enumerate(steps) if step.call is refused.call)
    number = approval.numbers[at]
    message = f"{items[number]['title']}: {refusal.message}"
    return ToolError(message, refusal.code, {"row": number})
