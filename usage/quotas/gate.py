"""Let a turn start or refuse it, and hold its share of the quota while it runs."""

import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal

from django.db.utils import OperationalError
from django.utils import timezone

from usage import locks, periods, rollups
from usage.ledger import Bill
from usage.models import ModelCall, QuotaRule, Reservation
from usage.quotas import alerts, wording
from usage.quotas.limits import Limit, limits_for
from usage.quotas.sums import Standing, free_turns_today, standings

RETRY_PAUSE_S = 0.05
# With no worker, a turn that had to sum this many rows rolls some up when it ends.
BACKLOG = 1000

_PERIODS = QuotaRule.Period.values


class QuotaRefusal(Exception):
    def __init__(self, code: str, message: str, reset_at: datetime | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.reset_at = reset_at


@dataclass(frozen=True)
class Claim:
    """A turn that asks to start."""

    bill: Bill
    provider: str
    model: str
    max_tokens: int
    expires_at: datetime
    key_owner: str = ModelCall.KeyOwner.SERVER
    is_free: bool = False
    free_daily_limit: int = 0  # 0 is unlimited

    @property
    def is_capped(self) -> bool:
        return self.is_free and self.free_daily_limit > 0


@dataclass
class _Hold:
    """What the check found and reserved for a turn."""

    claim: Claim
    found: list[Standing] = field(default_factory=list)
    reservation_id: int | None = None


# This process's turns, from the start of their check to their end.
_holds: dict[str, _Hold] = {}


def reserve(claim: Claim) -> list[str]:
    """Raise `QuotaRefusal`, or reserve for the turn and return the warnings for its user."""
    turn = claim.bill.turn
    hold = _holds[turn] = _Hold(claim)
    try:
        warnings = _reserve_patiently(hold)
    except Exception:
        release(turn)
        raise
    if turn not in _holds:  # it was stopped while it waited
        _settle(hold)
    return warnings


def switch_to_free(turn: str, free_daily_limit: int) -> None:
    """Count a turn that is under way among the day's free ones, or raise `QuotaRefusal`."""
    if not (free_daily_limit and (hold := _holds.get(turn))):
        return
    claim = replace(hold.claim, is_free=True, free_daily_limit=free_daily_limit)
    reservation = _reservation(claim, Decimal(0))
    reservation.pk = hold.reservation_id
    with locks.holding(f"user:{claim.bill.spender.user_id}"):
        if refusal := _over_free_cap(claim):
            raise refusal
        reservation.save()
    hold.reservation_id = reservation.pk
    if turn not in _holds:  # it was stopped while it waited
        _settle(hold)


def release(turn: str) -> None:
    """Give back what this process reserved. What a dead process reserved runs out by itself."""
    if hold := _holds.pop(turn, None):
        _settle(hold)


def _reserve_patiently(hold: _Hold) -> list[str]:
    while True:
        try:
            return _reserve(hold)
        except OperationalError as error:
            if not locks.gave_up_waiting(error):
                raise
            # Callers may excuse a fault. If a queue were one, a crowd would be a way in.
            if timezone.now() >= hold.claim.expires_at:
                raise QuotaRefusal("quota_unavailable", wording.unavailable()) from error
            time.sleep(RETRY_PAUSE_S)


def _reserve(hold: _Hold) -> list[str]:
    claim, spender = hold.claim, hold.claim.bill.spender
    limits = limits_for(spender)
    if not limits and not claim.is_capped:
        return []
    cost, warnings = _price(claim, limits)
    reservation = _reservation(claim, cost)
    accounts = {str(limit.account) for limit in limits if limit.blocks}
    with locks.holding(f"user:{spender.user_id}", *accounts):
        found = standings(limits)
        refusal = _over_limit(found) or _over_free_cap(claim)
        if refusal is None:
            reservation.save()
    hold.found, hold.reservation_id = found, reservation.pk
    alerts.announce(spender, found)
    if refusal:
        raise refusal
    return warnings + [wording.reached(standing) for standing in found if standing.percent >= 100]


def _reservation(claim: Claim, cost: Decimal) -> Reservation:
    return Reservation(
        **claim.bill.spender.columns(),
        turn=claim.bill.turn,
        key_owner=claim.key_owner,
        is_free=claim.is_free,
        tokens=claim.max_tokens,
        cost=cost,
        expires_at=claim.expires_at,
    )


def _settle(hold: _Hold) -> None:
    if hold.reservation_id is None:
        return
    Reservation(hold.reservation_id).delete()
    bill = hold.claim.bill
    if near := [standing.limit for standing in hold.found if alerts.may_be_due(standing, bill)]:
        alerts.announce(bill.spender, standings(near))
    if any(standing.sums.pending_calls > BACKLOG for standing in hold.found):
        rollups.roll_up_batch()


def _price(claim: Claim, limits: list[Limit]) -> tuple[Decimal, list[str]]:
    """The most that the turn's answer can cost, and a warning if nobody knows."""
    on_cost = [limit for limit in limits if limit.metric == "cost"]
    if not on_cost:
        return Decimal(0), []
    tariff = claim.bill.tariff(claim.provider, claim.model, claim.is_free)
    cost, _ = tariff.cost(completion=claim.max_tokens)
    if cost is not None:
        return cost, []
    if any(limit.blocks for limit in on_cost):
        raise QuotaRefusal("price_unknown", wording.unpriced(claim.model))
    return Decimal(0), [wording.unpriced(claim.model)]


def _over_limit(found: list[Standing]) -> QuotaRefusal | None:
    blocking = [s for s in found if s.limit.blocks and s.used + s.reserved >= s.limit.amount]
    if not blocking:
        return None
    # Name the one that lasts longest: lifting any other would not help.
    worst = max(blocking, key=lambda s: (s.percent >= 100, _PERIODS.index(s.limit.rule.period)))
    return QuotaRefusal("quota_exceeded", wording.reached(worst), worst.reset_at)


def _over_free_cap(claim: Claim) -> QuotaRefusal | None:
    if not claim.is_capped:
        return None
    used = free_turns_today(claim.bill.spender.user_id)
    if used < claim.free_daily_limit:
        return None
    reset_at = periods.reset_at("day", periods.today())
    message = wording.free_turns_used(used, claim.free_daily_limit, reset_at)
    return QuotaRefusal("quota_exceeded", message, reset_at)
