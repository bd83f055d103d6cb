"""Spend over a range of days, grouped at will: the rollups plus what is not rolled up yet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, Sum

from usage.models import DailyUsage, ModelCall
from usage.models.base import dollars


@dataclass(frozen=True)
class Totals:
    """The fields are `DailyUsage.SUMS`."""

    calls: int = 0
    errors: int = 0
    estimated_calls: int = 0
    unpriced_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    latency_ms: int = 0
    cost: Decimal = Decimal(0)

    @classmethod
    def of(cls, parts: Iterable["Totals"]) -> "Totals":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        sums: list[Any] = [sum(column) for column in columns]
        return cls(*sums)

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def known_cost(self) -> Decimal | None:
        """None where no call has a price: an unknown cost is not a cost of zero."""
        return None if self.calls and self.unpriced_calls == self.calls else self.cost

    @property
    def mean_latency_ms(self) -> int:
        return self.latency_ms // (self.calls or 1)

    @property
    def error_percent(self) -> float:
        return 100 * self.errors / (self.calls or 1)


Report = dict[tuple[Any, ...], Totals]

_OF_LEDGER = {
    "calls": Count("pk"),
    "errors": Count("pk", filter=Q(outcome=ModelCall.Outcome.ERROR)),
    "estimated_calls": Count("pk", filter=Q(is_estimate=True)),
    "unpriced_calls": Count("pk", filter=Q(cost=None)),
}


def report(first: date, last: date, by: Sequence[str], where: Q | None = None) -> Report:
    """Totals for each combination of `by`. It and `where` may use any of `DailyUsage.KEY`."""
    wanted = Q(day__range=(first, last)) & (where or Q())
    sums = {f"sum_{name}": Sum(name) for name in DailyUsage.SUMS}
    of_ledger = sums | {f"sum_{name}": count for name, count in _OF_LEDGER.items()}
    rolled = DailyUsage.objects.filter(wanted).values_list(*by).annotate(**sums)
    pending = ModelCall.objects.filter(wanted, rolled_up=False).values_list(*by)
    # One statement, so that a rollup running meanwhile can't make a call count twice or not at all.
    rows = rolled.union(pending.annotate(**of_ledger), all=True)
    width = len(by)
    return _collect((row[:width], _totals(*row[width:])) for row in rows)


def _totals(*sums: Any) -> Totals:
    """PostgreSQL sums integers as decimals, and SQLite decimals as floats."""
    exact: list[Any] = [*map(int, sums[:-1]), dollars(sums[-1])]
    return Totals(*exact)


def regroup(fine: Report, *positions: int) -> Report:
    """A coarser report, keeping the parts of each key at `positions`."""
    return _collect((tuple(key[i] for i in positions), totals) for key, totals in fine.items())


def _collect(rows: Iterable[tuple[tuple[Any, ...], Totals]]) -> Report:
    groups: dict[tuple[Any, ...], list[Totals]] = {}
    for key, totals in rows:
        groups.setdefault(key, []).append(totals)
    return {key: Totals.of(parts) for key, parts in groups.items()}
