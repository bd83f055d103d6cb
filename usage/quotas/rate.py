import math
from typing import Any

from django.db import transaction
from django.utils import timezone

from usage import locks
from usage.models import RateWindow

WINDOW_S = 60


def count_turn(user_id: Any, per_minute: int) -> int:
    """Count a turn and return 0, or return the seconds until there is room for one.

    Call it in a transaction that has written. The user's other turns wait until that ends.
    """
    with transaction.atomic(locks.database(), savepoint=False):
        window, _created = RateWindow.objects.select_for_update().get_or_create(user_id=user_id)
        if not per_minute:
            return 0
        now = timezone.now().timestamp()
        recent: list[float] = [start for start in window.starts if start > now - WINDOW_S]
        if len(recent) >= per_minute:
            return math.ceil(recent[-per_minute] + WINDOW_S - now)
        window.starts = [*recent, now]
        window.save(update_fields=["starts"])
        return 0
