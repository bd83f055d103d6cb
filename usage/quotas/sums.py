"""How much of a limit is used."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.db import connections
from django.utils import timezone

from usage import locks, periods
from usage.models import ModelCall, Reservation, Tally
from usage.models.base import dollars
from usage.quotas.limits import Limit
from usage.spender import OWN_KEY, Account

# One statement sees one snapshot, so a rollup running beside it moves nothing out of sight.
# It is SQL because every turn runs it, and the ORM takes longer to build it than it takes to run.
_SUMS = """
    SELECT {number}, 'tally', SUM(tokens), SUM(cost), COUNT(*) FROM {tally}
    WHERE account = %s AND period = %s AND first_day = %s {narrowed}
    UNION ALL
    SELECT {number}, 'pending', SUM(prompt_tokens + completion_tokens), SUM(cost), COUNT(*)
    FROM {ledger} WHERE NOT rolled_up AND day >= %s {charged} {narrowed}
    UNION ALL
    SELECT {number}, 'reserved', SUM(tokens), SUM(cost), COUNT(*) FROM {reservations}
    WHERE expires_at > %s {charged} {narrowed}
"""


class Spending(NamedTuple):
    """Which spend is summed. An empty tenant or context is any."""

    account: Account
    period: str
    tenant: str = ""
    context: str = ""


@dataclass(frozen=True)
class Sums:
    tokens: int
    cost: Decimal
    reserved_tokens: int
    reserved_cost: Decimal
    pending_calls: int  # how many rows had to be read because they are not rolled up yet


@dataclass(frozen=True)
class Standing:
    limit: Limit
    sums: Sums
    day: date

    @property
    def used(self) -> int | Decimal:
        return self.sums.tokens if self.limit.metric == "tokens" else self.sums.cost

    @property
    def reserved(self) -> int | Decimal:
        sums = self.sums
        return sums.reserved_tokens if self.limit.metric == "tokens" else sums.reserved_cost

    @property
    def percent(self) -> int:
        return int(self.used * 100 // self.limit.amount) if self.limit.amount else 100

    @property
    def reset_at(self) -> datetime | None:
        return periods.reset_at(self.limit.rule.period, self.day)


def standings(limits: list[Limit]) -> list[Standing]:
    day = periods.today()
    wanted = [Spending(x.account, x.rule.period, x.rule.tenant, x.rule.context) for x in limits]
    sums = sums_of(wanted, day)
    return [Standing(limit, sums[key], day) for limit, key in zip(limits, wanted, strict=True)]


def sums_of(wanted: Iterable[Spending], day: date) -> dict[Spending, Sums]:
    """Each in the period that holds `day`, and all in one query."""
    spendings = list(dict.fromkeys(wanted))
    if not spendings:
        return {}
    connection = connections[locks.database()]
    selects = [_select(n, spending, day, connection) for n, spending in enumerate(spendings)]
    with connection.cursor() as cursor:
        cursor.execute(
            "UNION ALL".join(sql for sql, _values in selects),
            [value for _sql, values in selects for value in values],
        )
        parts = {
            (number, part): (int(tokens or 0), dollars(cost), rows)
            for number, part, tokens, cost, rows in cursor
        }
    sums = {}
    for number, spending in enumerate(spendings):
        tally, pending, reserved = (parts[number, p] for p in ("tally", "pending", "reserved"))
        sums[spending] = Sums(
            tally[0] + pending[0], tally[1] + pending[1], *reserved[:2], pending[2]
        )
    return sums


def _select(number: int, spending: Spending, day: date, connection: Any) -> tuple[str, list[Any]]:
    account, period, tenant, context = spending
    quote = connection.ops.quote_name
    narrowing = {name: value for name, value in (("tenant", tenant), ("context", context)) if value}
    narrowed = list(narrowing.values())
    condition, charged = _charged_to(account, connection)
    sql = _SUMS.format(
        number=number,
        tally=quote(Tally._meta.db_table),
        ledger=quote(ModelCall._meta.db_table),
        reservations=quote(Reservation._meta.db_table),
        charged=condition if account.is_personal else f"{condition} AND key_owner <> '{OWN_KEY}'",
        narrowed=" ".join(f"AND {quote(name)} = %s" for name in narrowing),
    )
    first_day = connection.ops.adapt_datefield_value(periods.first_day(period, day))
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    of_tally = [str(account), period, first_day, *narrowed]
    return sql, [*of_tally, first_day, *charged, *narrowed, now, *charged, *narrowed]


def _charged_to(account: Account, connection: Any) -> tuple[str, list[Any]]:
    match account.kind:
        case "global":
            return "", []
        case "group":
            return f"AND {connection.ops.quote_name('groups')} LIKE %s", [f"%[{account.key}]%"]
        case "user":
            user = ModelCall._meta.get_field("user")
            return "AND user_id = %s", [user.get_db_prep_value(account.key, connection)]
    return f"AND {account.kind} = %s", [account.key]


def free_turns_today(user_id: Any) -> int:
    """From the ledger, so deleting a conversation gives no turn back."""
    whose = {"user": user_id, "is_free": True}
    running = Reservation.objects.filter(**whose, expires_at__gt=timezone.now()).values("turn")
    called = ModelCall.objects.filter(**whose, day=periods.today()).values("turn")
    return called.union(running).using(locks.database()).count()
