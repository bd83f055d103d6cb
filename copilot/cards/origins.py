from uuid import UUID

from copilot.conversations.models import Turn
from mcp_tools.approvals.models import Proposal


def proposing_turn(proposal: Proposal) -> Turn | None:
    """The turn in which the model proposed this, if one did and it has not been deleted."""
    kind, _colon, turn_id = proposal.origin.partition(":")
    if kind != "turn":
        return None
    turns = Turn.objects.filter(
        conversation__user=proposal.user_id, conversation__tenant=proposal.tenant
    )
    return turns.select_related("conversation").filter(pk=UUID(turn_id)).first()
