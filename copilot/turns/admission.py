"""Whether a turn may start."""

from django.db import router
from django.utils import timezone
from django.utils.translation import gettext as _

from copilot import conf
from copilot.conversations.models import Turn
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.setting import Setting
from usage.quotas import rate


def check_rate(caller: Caller) -> None:
    """Runs in the transaction that stores a question's turn, before the turn's row is there."""
    # This also holds the user's other questions back, so that the count below stays true.
    if wait := rate.count_turn(caller.user.pk, max(conf.TURNS_PER_MINUTE.get(), 0)):
        text = _("You can send %(limit)d messages a minute (%(setting)s). Wait a moment.")
        raise _too_frequent(text, conf.TURNS_PER_MINUTE, wait)
    running = Turn.objects.filter(
        conversation__user=caller.user,
        status=Turn.Status.RUNNING,
        lease_expires_at__gt=timezone.now(),
    )
    if 0 < conf.CONCURRENT_TURNS.get() <= running.using(router.db_for_write(Turn)).count():
        text = _("You can have %(limit)d answers under way at once (%(setting)s). Let one end.")
        raise _too_frequent(text, conf.CONCURRENT_TURNS, 1)


def _too_frequent(text: str, limit: Setting[int], wait: int) -> Refusal:
    message = text % {"limit": limit.get(), "setting": limit.name}
    return Refusal("rate_limited", message, 429, {"retryAfter": wait})
