import math
from typing import Any

from django.db import transaction
from django.utils import timezone

from mcp_tools.internals.statements import Select, update
from usage import locks
from usage.models import RateWindow

WINDOW_S = 60

_LOCKED_WINDOW = Select(
    lambda user: RateWindow.objects.select_for_update().filter(user=user).values_list("starts")
)


def count_turn(user: Any, per_minute: int) -> int:
    """Count a turn and return 0, or return the seconds until there is room for one.

    Call it in a transaction that has written. The user's other turns wait until that ends.
    """
    with transaction.atomic(locks.database(), savepoint=False):
        if found := _LOCKED_WINDOW.rows(locks.database(), user):
            [[starts]] = found
        else:
            starts = RateWindow.objects.select_for_update().get_or_create(user=user)[0].starts
        if not per_minute:
            return 0
        now = timezone.now().timestamp()
        recent: list[float] = [start for start in starts if start > now - WINDOW_S]
        if len(recent) >= per_minute:
            return math.ceil(recent[-per_minute] + WINDOW_S - now)
        update(RateWindow, {"starts": [*recent, now]}, user=user.pk)
        return 0
