"""Fold the ledger's finished rows into `DailyUsage` and `Tally`.

A row is added to the sums and marked in one transaction, under one lock. So it is counted once
however often, late or concurrently this runs, and "rollups plus unmarked rows" is always the whole.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from usage import jobs, locks, periods
from usage.models import DailyUsage, ModelCall, QuotaRule, Tally
from usage.spender import NON_STAFF, OWN_KEY, Account, Spender

BATCH = 500
ABANDONED_AFTER = timedelta(days=1)

Sums = dict[tuple[Any, ...], list[Any]]


def roll_up() -> int:
    """Roll up what there is, or as much as the time limit allows. Returns how many calls."""
    now = timezone.now()
    ModelCall.objects.filter(
        rolled_up=False, outcome=ModelCall.Outcome.OPEN, created_at__lt=now - ABANDONED_AFTER
    ).update(outcome=ModelCall.Outcome.STOPPED)
    return jobs.repeat(roll_up_batch)


def roll_up_batch(size: int = BATCH) -> int:
    with locks.holding(locks.ROLLUP):
        pending = ModelCall.objects.filter(rolled_up=False).exclude(outcome=ModelCall.Outcome.OPEN)
        calls = list(pending.select_for_update().order_by("day")[:size])
        if calls:
            _add(calls)
            ModelCall.objects.filter(pk__in=[call.pk for call in calls]).update(rolled_up=True)
    return len(calls)


def correct(call_id: int, values: dict[str, Any]) -> None:
    """Change a row that is rolled up already, and its sums with it."""
    with locks.holding(locks.ROLLUP):
        row = ModelCall.objects.select_for_update().filter(pk=call_id, rolled_up=True)
        if calls := list(row):
            _add(calls, sign=-1)
            row.update(**values, rolled_up=False)


def _add(calls: list[ModelCall], sign: int = 1) -> None:
    daily: Sums = defaultdict(lambda: [0] * len(DailyUsage.SUMS))
    tallies: Sums = defaultdict(lambda: [0] * len(Tally.SUMS))
    spent: Sums = defaultdict(lambda: [0] * len(Tally.SUMS))
    for call in calls:
        key = tuple(getattr(call, name) for name in DailyUsage.KEY)
        _accumulate(daily[key], _daily_sums(call), sign)
        source = (call.spender, call.day, call.key_owner, call.is_in_non_staff_pool)
        _accumulate(spent[source], (call.tokens, call.cost or 0), sign)
    for source, amounts in spent.items():
        for key in _tally_keys(*source):
            _accumulate(tallies[key], amounts)

    users = {call.user_id for call in calls}
    of_users = Q(user__in=users - {None}) | Q(user=None)
    _merge(daily, DailyUsage.objects.filter(of_users, day__in={call.day for call in calls}))
    accounts, first_days = {key[0] for key in tallies}, {key[2] for key in tallies}
    _merge(tallies, Tally.objects.filter(account__in=accounts, first_day__in=first_days))


def _daily_sums(call: ModelCall) -> tuple[Any, ...]:
    """In the order of `DailyUsage.SUMS`."""
    return (
        1,
        call.outcome == ModelCall.Outcome.ERROR,
        call.is_estimate,
        call.cost is None,
        call.prompt_tokens,
        call.completion_tokens,
        call.cache_read_tokens,
        call.cache_write_tokens,
        call.latency_ms,
        call.cost or 0,
    )


def _tally_keys(
    spender: Spender, day: date, key_owner: str, is_in_non_staff_pool: bool
) -> Iterable[tuple[Any, ...]]:
    """In the order of `Tally.KEY`."""
    tallies = [(a, period) for period in QuotaRule.Period.values for a in spender.accounts]
    if spender.user_id is not None:
        tallies.append((Account("site_key", str(spender.user_id)), "day"))
    if is_in_non_staff_pool:
        tallies.append((NON_STAFF, "day"))
    for account, period in tallies:
        if account.counts_own_keys or key_owner != OWN_KEY:
            first_day = periods.first_day(period, day)
            owner = spender.user_id if account.is_personal else None
            yield str(account), period, first_day, spender.tenant, spender.context, owner


def _accumulate(sums: list[Any], values: Iterable[Any], sign: int = 1) -> None:
    for index, value in enumerate(values):
        sums[index] += sign * value


def _merge(sums: Sums, candidates: QuerySet[Any]) -> None:
    """Replace the rows that change: two statements, where updating would take one for each."""
    model = candidates.model
    width = len(model.KEY)
    replaced = []
    for pk, *row in candidates.using(locks.database()).values_list("pk", *model.KEY, *model.SUMS):
        if (key := tuple(row[:width])) in sums:
            _accumulate(sums[key], row[width:])
            replaced.append(pk)
    model.objects.filter(pk__in=replaced).delete()
    rows = [(*key, *values) for key, values in sums.items() if any(values)]
    names = model.KEY + model.SUMS
    model.objects.bulk_create([model(**dict(zip(names, row, strict=True))) for row in rows])
