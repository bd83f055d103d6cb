"""How much of a limit is used."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.db import connections
from django.utils import timezone

from usage import locks, periods
from usage.models import ModelCall, Tally
from usage.models.base import dollars
from usage.quotas.limits import Limit
from usage.spender import OWN_KEY, Account

# One statement sees one snapshot, so a rollup running beside it moves nothing out of sight.
# It is SQL because every call runs it, and the ORM takes longer to build it than it takes to run.
_SUMS = """
    SELECT {number}, 'tally', SUM(tokens), SUM(cost), 0, 0, 0 FROM {tally}
    WHERE account = %s AND period = %s AND first_day = %s {narrowed}
    UNION ALL
    SELECT {number}, CASE WHEN outcome = 'open' AND held_until > %s THEN 'held' ELSE 'pending' END,
        SUM(prompt_tokens + completion_tokens), SUM(cost),
        SUM(held_tokens), SUM(held_cost), COUNT(*)
    FROM {ledger} WHERE NOT rolled_up AND id <> %s AND day >= %s {charged} {narrowed} GROUP BY 2
"""
MAX_SUMS = 100  # in one statement, since SQLite allows a union only 500 parts


class Spending(NamedTuple):
    """Which spend is summed. An empty tenant or context is any."""

    account: Account
    period: str
    tenant: str = ""
    context: str = ""


@dataclass
class Sums:
    tokens: int = 0
    cost: Decimal = Decimal(0)
    # The most that the calls in flight can add.
    held_tokens: int = 0
    held_cost: Decimal = Decimal(0)
    pending_calls: int = 0  # how many rows had to be read because they are not rolled up yet


@dataclass(frozen=True)
class Standing:
    limit: Limit
    sums: Sums
    day: date

    @property
    def used(self) -> int | Decimal:
        return self.sums.tokens if self.limit.metric == "tokens" else self.sums.cost

    @property
    def held(self) -> int | Decimal:
        return self.sums.held_tokens if self.limit.metric == "tokens" else self.sums.held_cost

    @property
    def is_spent(self) -> bool:
        return self.used >= self.limit.amount

    @property
    def percent(self) -> int:
        return int(self.used * 100 // self.limit.amount) if self.limit.amount else 100

    @property
    def reset_at(self) -> datetime | None:
        return periods.reset_at(self.limit.rule.period, self.day)


def standings(limits: list[Limit], besides: ModelCall | None = None) -> list[Standing]:
    day = periods.today()
    wanted = [Spending(x.account, x.rule.period, x.rule.tenant, x.rule.context) for x in limits]
    sums: dict[Spending, Sums] = {}
    for start in range(0, len(wanted), MAX_SUMS):
        sums |= sums_of(wanted[start : start + MAX_SUMS], day, besides)
    return [Standing(limit, sums[key], day) for limit, key in zip(limits, wanted, strict=True)]


def sums_of(
    wanted: Iterable[Spending], day: date, besides: ModelCall | None = None
) -> dict[Spending, Sums]:
    """Each in the period that holds `day`, and all in one query."""
    spendings = list(dict.fromkeys(wanted))
    if not spendings:
        return {}
    connection = connections[locks.database()]
    left_out = besides.pk if besides else 0
    selects = [_select(n, each, day, left_out, connection) for n, each in enumerate(spendings)]
    found = {spending: Sums() for spending in spendings}
    with connection.cursor() as cursor:
        cursor.execute(
            "UNION ALL".join(sql for sql, _values in selects),
            [value for _sql, values in selects for value in values],
        )
        for number, part, tokens, cost, held_tokens, held_cost, calls in cursor:
            sums = found[spendings[number]]
            if part == "held":
                sums.held_tokens, sums.held_cost = int(held_tokens), dollars(held_cost)
            else:
                sums.tokens += int(tokens or 0)
                sums.cost += dollars(cost)
                sums.pending_calls += calls
    return found


def _select(
    number: int, spending: Spending, day: date, left_out: int, connection: Any
) -> tuple[str, list[Any]]:
    account, period, tenant, context = spending
    quote = connection.ops.quote_name
    narrowing = {name: value for name, value in (("tenant", tenant), ("context", context)) if value}
    narrowed = list(narrowing.values())
    condition, charged = _charged_to(account, connection)
    sql = _SUMS.format(
        number=number,
        tally=quote(Tally._meta.db_table),
        ledger=quote(ModelCall._meta.db_table),
        charged=condition
        if account.counts_own_keys
        else f"{condition} AND key_owner <> '{OWN_KEY}'",
        narrowed=" ".join(f"AND {quote(name)} = %s" for name in narrowing),
    )
    first_day = connection.ops.adapt_datefield_value(periods.first_day(period, day))
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    of_tally = [str(account), period, first_day, *narrowed]
    return sql, [*of_tally, now, left_out, first_day, *charged, *narrowed]


def _charged_to(account: Account, connection: Any) -> tuple[str, list[Any]]:
    match account.kind:
        case "global":
            return "", []
        case "group":
            return f"AND {connection.ops.quote_name('groups')} LIKE %s", [f"%[{account.key}]%"]
        case "non_staff":
            return "AND is_in_non_staff_pool", []
        case "user" | "site_key":
            user = ModelCall._meta.get_field("user")
            return "AND user_id = %s", [user.get_db_prep_value(account.key, connection)]
    return f"AND {account.kind} = %s", [account.key]


def free_turns_today(user_id: Any, besides: str = "") -> int:
    """From the ledger, so deleting a conversation gives no turn back."""
    calls = ModelCall.objects.filter(user=user_id, is_free=True, day=periods.today())
    served = calls.exclude(outcome=ModelCall.Outcome.ERROR, prompt_tokens=0)
    turns = served.exclude(turn__in=["", besides]).values("turn").distinct()
    return turns.using(locks.database()).count()
