from typing import Any

from django.dispatch import receiver

import copilot.learning.report  # noqa: F401 (adds its page to the console)
from copilot.conversations.transcript import Entry, annotators
from copilot.learning import memories
from copilot.learning.models import Outcome, Rating
from mcp_tools import Caller
from mcp_tools.approvals.decisions import Decision
from mcp_tools.approvals.models import Proposal
from mcp_tools.signals import proposal_decided

_OUTCOMES: dict[str, str] = {
    Proposal.Status.APPLIED: Outcome.APPROVED,
    # The user said yes, whatever then became of the write.
    Proposal.Status.STALE: Outcome.APPROVED,
    Proposal.Status.FAILED: Outcome.APPROVED,
    Proposal.Status.UNKNOWN: Outcome.APPROVED,
    Proposal.Status.REJECTED: Outcome.CANCELLED,
}


@receiver(proposal_decided)
def learn_from_a_card(caller: Caller, decision: Decision, **kwargs: Any) -> None:
    if decision.tool != memories.SAVE_TOOL and (outcome := _OUTCOMES.get(decision.status)):
        memories.record_signal(caller, decision.tool, outcome)


def show_ratings(caller: Caller, entries: list[Entry]) -> None:
    ratings = Rating.objects.filter(turn__in=[entry["turnId"] for entry in entries])
    values = {str(rating.pk): rating.value for rating in ratings}
    for entry in entries:
        entry["rating"] = values.get(entry["turnId"])


annotators.append(show_ratings)
