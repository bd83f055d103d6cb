"""Running an approved proposal at most once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db import router
from django.utils import timezone
from django.utils.translation import gettext as _

from mcp_tools.approvals.edits import edited_card
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.proposing import check_together, for_each
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.execution.commit import Commit, store_with_write
from mcp_tools.tools.steps import Step, Writes

Status = Proposal.Status

# A write that commits at the last moment needs this long to say so.
GRACE = timedelta(seconds=2)


@dataclass(kw_only=True)
class Approval(Writes):
    proposal: Proposal
    edits: dict[str, Any] = field(default_factory=dict)
    has_committed_claim: bool = False
    can_roll_back: bool = True


def apply(approval: Approval, steps: Sequence[Step], commit: Commit) -> Any:
    check_together(steps)
    proposal, database = approval.proposal, steps[0].database
    shares_transaction = database == router.db_for_write(Proposal)
    if not shares_transaction:
        # No rollback can take this write and its claim back together, so the claim goes first and
        # stays. The check before it lets a user mend a bad value without losing the card.
        _check(approval, steps)
        _claim(approval)
        approval.has_committed_claim, approval.can_roll_back = True, database is not None

    def before() -> None:
        if shares_transaction:
            _claim(approval)
        _check(approval, steps)  # now with the rows locked

    def record() -> None:
        Proposal.objects.filter(pk=proposal.pk).update(**applied_fields(approval, commit.result))

    return commit.write(
        steps, before, lambda used: store_with_write(used, Proposal, record), proposal.id
    )


def applied_fields(approval: Approval, result: Any) -> dict[str, Any]:
    return {
        "status": Status.APPLIED,
        "result_json": dumps(result),
        "card_json": edited_card(approval.proposal, approval.edits),
    }


def _claim(approval: Approval) -> None:
    now = timezone.now()
    waiting = Proposal.objects.filter(
        pk=approval.proposal.pk, status=Status.PENDING, expires_at__gt=now
    )
    runs_until = now + timedelta(seconds=approval.time_limit.remaining) + GRACE
    if not waiting.update(status=Status.RUNNING, decided_at=now, runs_until=runs_until):
        raise ToolError(_("This card is no longer waiting for approval."), "already_decided")


def _check(approval: Approval, steps: Sequence[Step]) -> None:
    """Validate again, and see that the rows are still as the card showed them."""
    try:
        if approval.edits:  # they get all the scrutiny that the proposed values had
            found = [preview.fingerprint for preview in for_each(steps, Step.preview)]
        else:
            found = for_each(steps, Step.fingerprint)
    except Refusal as refusal:
        # The row has gone, or a masked field that was empty has been filled.
        if refusal.code not in ("not_found", "masked_field"):
            raise
        found = []
    if found != [write["fingerprint"] for write in approval.proposal.writes]:
        message = _("The record has changed since this card was made, so nothing was done.")
        raise ToolError(message, "stale")
