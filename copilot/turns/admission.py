"""Whether a turn may start, and whom its model calls are charged to."""

from typing import Any

from django.db import router
from django.utils import timezone
from django.utils.translation import gettext as _

from copilot.conversations.models import Turn
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.setting import Setting
from usage.quotas import rate
from usage.spender import Spender

TURNS_PER_MINUTE = Setting("COPILOT_TURNS_PER_MINUTE", 60)
CONCURRENT_TURNS = Setting("COPILOT_CONCURRENT_TURNS", 4)
QUOTA_FAIL_OPEN = Setting("COPILOT_QUOTA_FAIL_OPEN", False)


def spender_for(caller: Caller, context: str) -> Spender:
    return Spender(
        user_id=caller.user.pk,
        token=caller.token_id,
        tenant=caller.tenant,
        unit=caller.unit,
        context=context,
        group_ids=tuple(group.pk for group in caller.groups),
        is_staff=counts_as_staff(caller.user, context),
    )


def counts_as_staff(user: Any, context: str) -> bool:
    """For the default budgets. A gateway's project does, since it is a whole site."""
    is_staff = getattr(user, "is_staff", False) or getattr(user, "is_superuser", False)
    return bool(is_staff) or context == "gateway"


def check_rate(caller: Caller) -> None:
    """Runs in the transaction that stores a question's turn, before the turn's row is there."""
    # This also holds the user's other questions back, so that the count below stays true.
    if wait := rate.count_turn(caller.user.pk, max(TURNS_PER_MINUTE.get(), 0)):
        text = _("You can send %(limit)d messages a minute (%(setting)s). Wait a moment.")
        raise _too_frequent(text, TURNS_PER_MINUTE, wait)
    running = Turn.objects.filter(
        conversation__user=caller.user,
        status=Turn.Status.RUNNING,
        lease_expires_at__gt=timezone.now(),
    )
    if 0 < CONCURRENT_TURNS.get() <= running.using(router.db_for_write(Turn)).count():
        text = _("You can have %(limit)d answers under way at once (%(setting)s). Let one end.")
        raise _too_frequent(text, CONCURRENT_TURNS, 1)


def _too_frequent(text: str, limit: Setting[int], wait: int) -> Refusal:
    message = text % {"limit": limit.get(), "setting": limit.name}
    return Refusal("rate_limited", message, 429, {"retryAfter": wait})
