import hashlib
import logging

from django.db import DatabaseError

from usage import periods
from usage.models import ModelCall, QuotaAlert, QuotaRule
from usage.quotas.sums import Standing
from usage.signals import quota_threshold_reached
from usage.spender import Spender

logger = logging.getLogger(__name__)

THRESHOLDS = (80, 100)


def announce(spender: Spender, found: list[Standing]) -> None:
    """Signal each threshold that is newly reached. No failure here changes a turn's fate."""
    for standing in found:
        for percent in THRESHOLDS:
            if standing.percent >= percent and _is_news(standing, percent):
                quota_threshold_reached.send_robust(
                    QuotaRule,
                    rule=standing.limit.rule,
                    spender=spender,
                    percent=percent,
                    metric=standing.limit.metric,
                    used=standing.used,
                    limit=standing.limit.amount,
                )


def may_be_due(before: Standing, call: ModelCall) -> bool:
    """Whether a call that has ended can have reached a threshold, by what its own check saw.

    What later calls added meanwhile is found by their own checks.
    """
    spent = call.tokens if before.limit.metric == "tokens" else call.cost or 0
    return 100 * (before.used + before.held + spent) >= min(THRESHOLDS) * before.limit.amount


def _is_news(standing: Standing, percent: int) -> bool:
    limit = standing.limit
    first_day = periods.first_day(limit.rule.period, standing.day)
    # The amount is part of it, so a limit that was raised is watched afresh.
    facts = f"{limit.rule.pk} {first_day} {limit.metric} {limit.amount} {percent} {limit.account}"
    digest = hashlib.sha256(facts.encode()).hexdigest()
    rule = {"rule_id": limit.rule.pk}
    try:
        return QuotaAlert.objects.get_or_create(digest=digest, defaults=rule)[1]
    except DatabaseError:
        logger.exception("Could not record a quota alert; the next call will try again.")
        return False
