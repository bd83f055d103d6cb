from uuid import UUID

from django.utils import timezone

from copilot.conversations.models import Conversation, Turn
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


def end_waiting_cards(conversation: Conversation) -> None:
    """For a conversation that is being deleted, whose cards nobody will look at again."""
    waiting = Proposal.objects.filter(
        user=conversation.user_id, tenant=conversation.tenant, status=Proposal.Status.PENDING
    )
    origins = {f"turn:{turn_id}" for turn_id in conversation.turns.values_list("pk", flat=True)}
    own = [pk for pk, origin in waiting.values_list("pk", "origin") if origin in origins]
    waiting.filter(pk__in=own).update(status=Proposal.Status.EXPIRED, decided_at=timezone.now())
