"""What came of a decision, in words for the user."""

from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext_lazy as _

from mcp_tools.approvals.models import Proposal

Status = Proposal.Status

MESSAGES: dict[str, Any] = {
    Status.PENDING: _("Nothing has changed yet."),
    Status.RUNNING: _("This change was approved and has not finished. It will not run again."),
    Status.APPLIED: _("This change has been made, and will not run again."),
    Status.REJECTED: _("Rejected. Nothing was changed."),
    Status.EXPIRED: _("This card has expired, so nothing was changed. Ask again for a new one."),
    Status.STALE: _(
        "The record has changed since this card was made, so nothing was done. "
        "Ask again for a new card."
    ),
    Status.FAILED: _("This change could not be made."),
    Status.UNKNOWN: _(
        "Outcome unknown: this change was started, but did not report back. It will not run "
        "again, so check whether it took effect."
    ),
}


@dataclass(frozen=True)
class Decision:
    proposal: Proposal
    status: str  # the card's, afterwards
    message: str
    ok: bool = False  # whether this very request approved or rejected the card as it asked to
    errors: dict[str, list[str]] = field(default_factory=dict)
    edits: dict[str, Any] = field(default_factory=dict)
    args: Any = None  # with the edits
    result: Any = None  # the tool's, or `{error, message}`
    ms: int = 0

    @property
    def id(self) -> str:
        return self.proposal.id

    @property
    def tool(self) -> str:
        return self.proposal.tool

    def as_json(self) -> dict[str, Any]:
        told = {"id": self.id, "ok": self.ok, "status": self.status, "message": self.message}
        for failure in (self.result, self.proposal.result) if self.status != Status.APPLIED else ():
            if "row" in (failure or {}):
                told["row"] = failure["row"]  # the row of a table that the message is about
        return {**told, "errors": self.errors} if self.errors else told


def message_for(proposal: Proposal) -> str:
    """Where the card stands."""
    status = proposal.current_status
    cause = proposal.result["message"] if status == Status.FAILED else ""
    if status == Status.STALE and "row" in (proposal.result or {}):
        cause = proposal.items[proposal.result["row"]].get("name", "")
        cause = cause and _("The first such record is “%(name)s”.") % {"name": cause}
    return f"{MESSAGES[status]} {cause}".strip()
