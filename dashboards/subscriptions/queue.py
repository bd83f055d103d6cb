"""What is owed to whom. Every step is one conditional update, so any number of senders may race."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db import router, transaction
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from dashboards import conf
from dashboards.models import Recipient, SenderRun, Subscription
from dashboards.subscriptions import audience
from dashboards.subscriptions.delivery import Delivery, Superseded
from dashboards.subscriptions.locales import caller_for
from dashboards.subscriptions.schedules import Schedule
from mcp_tools.internals.statements import upsert

logger = logging.getLogger("copilot")

Outcome = Recipient.Outcome

LEASE = timedelta(minutes=10)  # after which a sender is taken to have crashed
QUICK_ATTEMPTS = 5  # made at successive runs; later ones wait for `PAUSE`
PAUSE = timedelta(minutes=10)
DELAYS_IN_A_ROW = 3  # after which the mail server is taken to be down, and the rest is left
LATELY = timedelta(minutes=20)


def collect_owed() -> list[int]:
    """Queue what has fallen due. Returns the recipients who are owed a mail, the untried first."""
    if not conf.is_enabled():
        return []
    now = timezone.now()
    upsert([SenderRun(1, now)], unique=["id"], changed=["at"])
    subscriptions = Subscription.objects.using(router.db_for_write(Subscription))
    for key in list(subscriptions.filter(next_at__lte=now).values_list("pk", flat=True)):
        try:
            for subscription in subscriptions.filter(pk=key, next_at__lte=now):
                _fall_due(subscription, now)
        except Exception:
            logger.exception("The subscription %s could not be queued.", key)
    owed = _free(timezone.now()).order_by("attempts", "due_at", "pk")
    return list(owed.values_list("pk", flat=True))


def deliver(recipient_ids: Sequence[int], until: float | None = None) -> Counter[str]:
    """Returns how many had each outcome. Those that it does not reach stay owed."""
    outcomes, delays = Counter[str](), 0
    for key in recipient_ids:
        if outcome := _deliver(key):
            outcomes[outcome.value] += 1
            delays = delays + 1 if outcome == Outcome.DELAYED else 0
        if delays == DELAYS_IN_A_ROW or (until and time.monotonic() >= until):
            break
    return outcomes


def is_sender_idle() -> bool:
    return not SenderRun.objects.filter(at__gte=timezone.now() - LATELY).exists()


def idle_warning(*, is_for_operator: bool) -> str | None:
    if not is_sender_idle():
        return None
    if not is_for_operator:
        return _(
            "Nothing has sent subscriptions lately, so they may not arrive. "
            "Ask an administrator of this site to start the sending."
        )
    return _(
        "Nothing has sent subscriptions lately, so they will not arrive until an operator runs "
        "send_subscriptions on a schedule."
    )


def _fall_due(subscription: Subscription, now: datetime) -> None:
    schedule, due_at = Schedule.model_validate(subscription.schedule), subscription.next_at
    next_at = schedule.next_after(now, ZoneInfo(subscription.time_zone))
    with transaction.atomic(router.db_for_write(Subscription)):
        if not Subscription.objects.filter(pk=subscription.pk, next_at=due_at).update(
            next_at=next_at
        ):
            return
        recipients = audience.current_recipients(subscription)
        # A group can grow past the limit. Those who came first keep their mail.
        limit = conf.MAX_RECIPIENTS.get()
        for first_too_many in recipients.order_by("pk")[limit : limit + 1]:
            recipients.filter(pk__gte=first_too_many.pk).update(
                outcome=Outcome.OVER_LIMIT, last_at=now
            )
            recipients = recipients.filter(pk__lt=first_too_many.pk)
        recipients.update(due_at=due_at)


def _recipients() -> QuerySet[Recipient]:
    return Recipient.objects.using(router.db_for_write(Recipient))


def _free(now: datetime) -> QuerySet[Recipient]:
    return _recipients().filter(due_at__isnull=False, stopped_at=None, busy_until__lte=now)


def _deliver(key: int) -> Outcome | None:
    """None if another sender has it, or if it is no longer owed."""
    now = timezone.now()
    lease = now + LEASE
    if not _free(now).filter(pk=key).update(busy_until=lease, attempts=F("attempts") + 1):
        return None
    place = _recipients().filter(pk=key)
    # Users are loaded by themselves, since they may be in another database.
    recipient = place.select_related("subscription__dashboard", "subscription__widget").first()
    if recipient is None or (due_at := recipient.due_at) is None:
        return None

    def is_still_owed() -> bool:
        held = place.filter(busy_until=lease, stopped_at=None)
        return bool(held.update(busy_until=timezone.now() + LEASE))

    delivery = Delivery(caller_for(recipient.user, recipient.subscription), recipient)
    with translation.override(delivery.caller.language):
        try:
            outcome = delivery.send_due(due_at, is_still_owed)
        except Superseded:
            return None
        except Exception:
            logger.exception("The subscription %s could not be sent.", recipient.subscription_id)
            outcome = Outcome.DELAYED
        _record(recipient, outcome, delivery.changes)
        delivery.announce(outcome)
    return outcome


def _record(recipient: Recipient, outcome: Outcome, changes: dict[str, Any]) -> None:
    place, now = _recipients().filter(pk=recipient.pk), timezone.now()
    changes = {**changes, "outcome": outcome, "last_at": now, "busy_until": now}
    if outcome == Outcome.DELAYED:
        if recipient.attempts >= QUICK_ATTEMPTS:
            changes["busy_until"] += PAUSE
        place.update(**changes)
    elif not place.filter(due_at=recipient.due_at).update(**changes, attempts=0, due_at=None):
        place.update(**changes, attempts=0)  # it has fallen due again meanwhile
