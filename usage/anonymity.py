"""Take a user or a tenant out of the books, and leave the amounts."""

from typing import Any

from usage import locks
from usage.models import DailyUsage, ModelCall, Tally


def forget(**whose: Any) -> int:
    """Unname the spend of `user=`, of `tenant=` or of both. Returns how many ledger rows."""
    ledger: dict[str, Any] = {"user": None, "token": "", "turn": ""}
    daily: dict[str, Any] = {"user": None}
    with locks.holding(locks.ROLLUP):
        tallies = Tally.objects.filter(**whose)
        tallies.filter(user__isnull=False).delete()
        if "user" not in whose:
            # A whole tenant goes, and with it its name and its units' names.
            ledger |= {"tenant": "", "unit": ""}
            daily |= {"tenant": ""}
            tallies.filter(account__regex="^(unit|token):").delete()
            tallies.update(tenant="")
        DailyUsage.objects.filter(**whose).update(**daily)
        return ModelCall.objects.filter(**whose).update(**ledger)


def user_deleted(instance: Any, **kwargs: Any) -> None:
    forget(user=instance.pk)
