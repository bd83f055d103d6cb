"""Let a model call start, or refuse it.

A call's ledger row holds the most that the call can spend, for as long as it runs. The row is
committed first and the sums are read afterwards, so of any two calls at least one sees the other,
in any process and with no lock. A call starts only if the others leave room, and so a limit is
passed by one call at most.
"""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.utils import OperationalError
from django.utils.functional import cached_property

from usage import locks, periods, rollups
from usage.ledger import Bill
from usage.models import ModelCall, QuotaRule
from usage.quotas import alerts, wording
from usage.quotas.limits import Limit, limits_for
from usage.quotas.sums import Standing, free_turns_today, standings
from usage.spender import NON_STAFF, OWN_KEY

# With no worker, a call whose check had to sum this many rows rolls some up when it ends.
BACKLOG = 1000

_PERIODS = QuotaRule.Period.values


class QuotaRefusal(Exception):
    def __init__(self, code: str, message: str, reset_at: datetime | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.reset_at = reset_at


class QuotaBusy(QuotaRefusal):
    """Other calls are in the way, so asking again may succeed once they have ended."""


@dataclass(frozen=True)
class Claim:
    """A model call that asks to start."""

    provider: str
    model: str
    prompt_estimate: int = 0
    max_prompt: int = 0
    max_completion: int = 0
    expires_at: datetime | None = None  # by then it has ended, or its process has
    key_owner: str = ModelCall.KeyOwner.SERVER
    is_free: bool = False
    free_daily_limit: int = 0  # 0 is unlimited


class Gate:
    """For the calls of one bill, which come one after another. Use it outside any transaction."""

    def __init__(self, bill: Bill, rules: list[QuotaRule] | None = None) -> None:
        self.bill, self._rules = bill, rules
        self._found: list[Standing] = []
        self._warnings: dict[object, str] = {}
        self._told = 0
        self._was_busy = False

    @cached_property
    def limits(self) -> list[Limit]:
        return limits_for(self.bill.spender, self._rules)

    def open_call(self, claim: Claim) -> ModelCall:
        """Put the call in the ledger, or raise `QuotaRefusal` and leave nothing there."""
        try:
            return self._open_call(claim)
        except OperationalError as error:
            if locks.gave_up_waiting(error):
                raise QuotaBusy("quota_unavailable", wording.unavailable()) from error
            raise

    def check(self, claim: Claim) -> None:
        """Raise `QuotaRefusal` if the call could not start now. It holds nothing."""
        limits = self._limits_on(claim)
        self._max_cost(claim, limits)
        self._check_limits(limits)
        if refusal := self._over_free_cap(claim):
            raise refusal

    def new_warnings(self) -> list[str]:
        """What the user has not been told yet."""
        told, self._told = self._told, len(self._warnings)
        return list(self._warnings.values())[told:]

    def after_call(self, call: ModelCall) -> None:
        """Signal the thresholds that a closed call has reached."""
        if near := [s.limit for s in self._found if alerts.may_be_due(s, call)]:
            alerts.announce(self.bill.spender, standings(near))
        if any(standing.sums.pending_calls > BACKLOG for standing in self._found):
            rollups.roll_up_batch()

    def _open_call(self, claim: Claim) -> ModelCall:
        # Calls that wait only look, or they would keep standing in each other's way.
        if self._was_busy:
            self.check(claim)
        self._was_busy = True
        limits = self._limits_on(claim)
        call = self.bill.open_call(
            provider=claim.provider,
            model=claim.model,
            key_owner=claim.key_owner,
            is_free=claim.is_free,
            prompt_estimate=claim.prompt_estimate,
            held_tokens=claim.max_prompt + claim.max_completion,
            held_cost=self._max_cost(claim, limits),
            held_until=claim.expires_at,
            is_in_non_staff_pool=any(limit.account == NON_STAFF for limit in limits),
        )
        try:
            self._check_limits(limits, besides=call)
            crowded = self._over_free_cap(claim)
        except Exception:
            self.bill.withdraw(call)
            raise
        if crowded:
            self.bill.withdraw(call)
            # It may have met another call that wanted the same last turn, and has left too.
            raise self._over_free_cap(claim) or QuotaBusy(**vars(crowded))
        self._was_busy = False
        return call

    def _limits_on(self, claim: Claim) -> list[Limit]:
        """The default budgets guard the site's key alone."""
        return [x for x in self.limits if not (x.is_default and claim.key_owner == OWN_KEY)]

    def _max_cost(self, claim: Claim, limits: list[Limit]) -> Decimal | None:
        on_cost = [limit for limit in limits if limit.metric == "cost"]
        if not on_cost:
            return None
        tariff = self.bill.tariff(claim.provider, claim.model, claim.is_free)
        if (cost := tariff.max_cost(claim.max_prompt, claim.max_completion)) is not None:
            return cost
        if any(limit.blocks for limit in on_cost):
            raise QuotaRefusal("price_unknown", wording.unpriced(claim.model))
        self._warnings[claim.model] = wording.unpriced(claim.model)
        return None

    def _check_limits(self, limits: list[Limit], besides: ModelCall | None = None) -> None:
        self._found = found = standings(limits, besides)
        alerts.announce(self.bill.spender, found)
        if full := [s for s in found if s.limit.blocks and s.used + s.held >= s.limit.amount]:
            # Name the one that lasts longest: lifting any other would not help.
            worst = max(full, key=lambda s: (s.is_spent, _PERIODS.index(s.limit.rule.period)))
            refusal = QuotaRefusal if worst.is_spent else QuotaBusy
            raise refusal("quota_exceeded", wording.reached(worst), worst.reset_at)
        self._warnings |= {s.limit: wording.reached(s) for s in found if s.is_spent}

    def _over_free_cap(self, claim: Claim) -> QuotaRefusal | None:
        is_counted = any(c.is_free and c.outcome == c.Outcome.OK for c in self.bill.calls)
        if is_counted or not (claim.is_free and claim.free_daily_limit):
            return None
        used = free_turns_today(self.bill.spender.user_id, besides=self.bill.turn)
        if used < claim.free_daily_limit:
            return None
        reset_at = periods.reset_at("day", periods.today())
        message = wording.free_turns_used(used, claim.free_daily_limit, reset_at)
        return QuotaRefusal("quota_exceeded", message, reset_at)
