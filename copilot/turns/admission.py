"""Whether a turn may start: rate limits and quotas."""

import logging
from datetime import datetime

from django.db import router
from django.utils import timezone
from django.utils.translation import gettext as _

from copilot.agent.events import Notice
from copilot.conversations.models import Turn
from copilot.preferences.effective import preferences_of
from copilot.providers.plan import ModelPlan
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.setting import Setting
from usage.ledger import Bill
from usage.quotas import gate, rate, wording
from usage.spender import Spender

logger = logging.getLogger("copilot")

TURNS_PER_MINUTE = Setting("COPILOT_TURNS_PER_MINUTE", 60)
CONCURRENT_TURNS = Setting("COPILOT_CONCURRENT_TURNS", 4)
QUOTA_FAIL_OPEN = Setting("COPILOT_QUOTA_FAIL_OPEN", True)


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


def admit(caller: Caller, plan: ModelPlan, bill: Bill, expires_at: datetime) -> list[Notice]:
    """Runs before a turn's first model call, outside any transaction."""
    billing = plan.billing
    try:
        claim = gate.Claim(
            bill,
            **vars(billing),
            max_tokens=plan.max_tokens,
            expires_at=expires_at,
            free_daily_limit=preferences_of(caller).free_daily_limit if billing.is_free else 0,
        )
        with timezone.override(caller.time_zone):
            return [Notice("quota_warning", message) for message in gate.reserve(claim)]
    except gate.QuotaRefusal as refused:
        raise _as_refusal(refused) from None
    except Exception:
        logger.exception("The quota check failed.", extra={"turn_id": bill.turn})
        if QUOTA_FAIL_OPEN.get():
            return []
        raise Refusal("quota_unavailable", wording.unavailable(), 503) from None


def admit_to_free_models(caller: Caller, turn_id: str) -> None:
    """For a turn that was admitted on a paid model, and is about to go on with a free one."""
    try:
        with timezone.override(caller.time_zone):
            gate.switch_to_free(turn_id, preferences_of(caller).free_daily_limit)
    except gate.QuotaRefusal as refused:
        raise _as_refusal(refused) from None


def _as_refusal(refused: gate.QuotaRefusal) -> Refusal:
    details = {"resetAt": refused.reset_at} if refused.code == "quota_exceeded" else {}
    return Refusal(refused.code, refused.message, 429, details)


def release(turn_id: str) -> None:
    """Runs when any turn ends, admitted or not."""
    try:
        gate.release(turn_id)
    except Exception:  # the answer must still be stored, and a reservation runs out by itself
        logger.exception("A reservation could not be released.", extra={"turn_id": turn_id})
