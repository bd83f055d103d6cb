from typing import Any

from django.dispatch import receiver

from copilot.learning import memories
from copilot.learning.models import Outcome
from mcp_tools import Caller
from mcp_tools.approvals.models import Proposal
from mcp_tools.execution.decisions import Decision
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
