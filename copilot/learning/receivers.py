from typing import Any

from django.dispatch import receiver

from copilot.learning import memories
from copilot.learning.models import CardResponse
from mcp_tools import Caller
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.outcomes import Decision
from mcp_tools.signals import proposal_decided

_OUTCOMES: dict[str, str] = {
    Proposal.Status.APPLIED: CardResponse.APPROVED,
    # The user said yes, whatever then became of the write.
    Proposal.Status.STALE: CardResponse.APPROVED,
    Proposal.Status.FAILED: CardResponse.APPROVED,
    Proposal.Status.UNKNOWN: CardResponse.APPROVED,
    Proposal.Status.REJECTED: CardResponse.CANCELLED,
}


@receiver(proposal_decided)
def learn_from_a_card(caller: Caller, decision: Decision, **kwargs: Any) -> None:
    if decision.tool != memories.SAVE_TOOL and (outcome := _OUTCOMES.get(decision.status)):
        memories.record_signal(caller, decision.tool, outcome)
