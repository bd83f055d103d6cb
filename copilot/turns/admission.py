"""Whether a turn may start: rate limits and quotas."""

from datetime import datetime

from copilot.agent.events import Notice
from copilot.providers.plan import ModelPlan
from mcp_tools import Caller
from usage.ledger import Spender


def spender_for(caller: Caller, context: str) -> Spender:
    return Spender(
        user_id=caller.user.pk,
        token=caller.token_id,
        tenant=caller.tenant,
        unit=caller.unit,
        context=context,
        group_ids=tuple(group.pk for group in caller.groups),
    )


def check_rate(caller: Caller) -> None:
    """Runs in the transaction that stores a question's turn, before the turn's row is there."""


def admit(
    caller: Caller, plan: ModelPlan, turn_id: str, expires_at: datetime, context: str
) -> list[Notice]:
    """Runs before a turn's first model call."""
    return []


def release(turn_id: str) -> None:
    """Runs when any turn ends, admitted or not."""
