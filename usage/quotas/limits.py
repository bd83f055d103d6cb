"""From the rules that cover a spender to the limits that bind them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from django.db.models import Q

from usage import locks
from usage.models import QuotaRule
from usage.spender import NON_STAFF, Account, Spender

Metric = Literal["tokens", "cost"]
METRICS: tuple[Metric, ...] = ("tokens", "cost")

# Tokens a day on the site's key, for those whom no rule covers.
STAFF_BUDGET = 5_000_000
NON_STAFF_BUDGET = 200_000
NON_STAFF_CEILING = 10_000_000

_SCOPES = QuotaRule.Scope.values


@dataclass(frozen=True, eq=False)
class Limit:
    rule: QuotaRule  # a default budget's is not saved
    account: Account  # whose spend is held against it
    metric: Metric
    amount: int | Decimal

    @property
    def blocks(self) -> bool:
        return self.rule.action == QuotaRule.Action.BLOCK

    @property
    def is_default(self) -> bool:
        return self.rule.pk is None


def may_cover(user_id: Any) -> Q:
    """Rules for single users can be thousands. The rest are few, and quicker to sift in Python."""
    return Q(user=None) | Q(user=user_id)


def rules_covering(spender: Spender, among: Iterable[QuotaRule] | None = None) -> list[QuotaRule]:
    """`among` are the rules that `may_cover` finds, if they have been read already."""
    if among is None:
        among = QuotaRule.objects.using(locks.database()).filter(may_cover(spender.user_id))
    return sorted((rule for rule in among if rule.covers(spender)), key=lambda rule: rule.pk)


def limits_for(spender: Spender, among: Iterable[QuotaRule] | None = None) -> list[Limit]:
    return limits_under(rules_covering(spender, among), spender)


def limits_under(rules: list[QuotaRule], spender: Spender) -> list[Limit]:
    """`rules` are those that cover the spender."""
    if not rules:
        return _default_limits(spender)
    limits: list[Limit] = []
    for period in dict.fromkeys(rule.period for rule in rules):
        if spender.user_id is None and not spender.token:
            break  # a command that acts for nobody draws on pooled budgets alone
        ceilings = [rule for rule in rules if rule.period == period and not rule.pooled]
        best = min(map(rank, ceilings), default=None)
        for action in ("block", "warn"):
            equals = [rule for rule in ceilings if rank(rule) == best and rule.action == action]
            limits += _highest(equals, spender)
    for rule in rules:
        if rule.pooled:
            limits += pooled_limits(rule)
    return limits


def pooled_limits(rule: QuotaRule) -> list[Limit]:
    return list(_limits_of(rule, rule.scope_account))


def non_staff_ceiling() -> Limit:
    rule = QuotaRule(max_tokens=NON_STAFF_CEILING, pooled=True)
    return Limit(rule, NON_STAFF, "tokens", NON_STAFF_CEILING)


def _default_limits(spender: Spender) -> list[Limit]:
    if spender.user_id is None:
        return []
    amount = STAFF_BUDGET if spender.is_staff else NON_STAFF_BUDGET
    account = Account("site_key", str(spender.user_id))
    own = Limit(QuotaRule(max_tokens=amount), account, "tokens", amount)
    return [own] if spender.is_staff else [own, non_staff_ceiling()]


def rank(rule: QuotaRule) -> tuple[int, bool]:
    """Lower is more specific."""
    return _SCOPES.index(rule.scope), not rule.context


def _highest(equals: list[QuotaRule], spender: Spender) -> Iterator[Limit]:
    if any(rule.max_tokens is None and rule.max_cost is None for rule in equals):
        return  # no limit at all is the highest
    limits = [limit for rule in equals for limit in _limits_of(rule, _own_account(rule, spender))]
    for metric in METRICS:
        if rivals := [limit for limit in limits if limit.metric == metric]:
            yield max(rivals, key=lambda limit: limit.amount)


def _own_account(rule: QuotaRule, spender: Spender) -> Account:
    if rule.scope == QuotaRule.Scope.TOKEN or spender.user_id is None:
        return Account("token", spender.token)
    return Account("user", str(spender.user_id))


def _limits_of(rule: QuotaRule, account: Account) -> Iterator[Limit]:
    for metric, amount in zip(METRICS, (rule.max_tokens, rule.max_cost), strict=True):
        if amount is not None:
            yield Limit(rule, account, metric, amount)
