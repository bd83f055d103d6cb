"""How much of a limit is used."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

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
    SELECT 'tally', SUM(tokens), SUM(cost), COUNT(*) FROM {tally}
    WHERE account = %s AND period = %s AND first_day = %s {narrowed}
    UNION ALL
    SELECT 'pending', SUM(prompt_tokens + completion_tokens), SUM(cost), COUNT(*) FROM {ledger}
    WHERE NOT rolled_up AND day >= %s {charged} {narrowed} {on_keys}
    UNION ALL
    SELECT 'reserved', SUM(tokens), SUM(cost), COUNT(*) FROM {reservations}
    WHERE expires_at > %s {charged} {narrowed}
"""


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
    found: dict[tuple[Account, str, str, str], Sums] = {}
    result = []
    for limit in limits:
        key = (limit.account, limit.rule.period, limit.rule.tenant, limit.rule.context)
        if key not in found:
            found[key] = sums_of(*key, day=day)
        result.append(Standing(limit, found[key], day))
    return result


def sums_of(
    account: Account, period: str, tenant: str = "", context: str = "", *, day: date
) -> Sums:
    """An account's spend in the period that holds `day`. An empty tenant or context is any."""
    connection = connections[locks.database()]
    quote = connection.ops.quote_name
    narrowing = {name: value for name, value in (("tenant", tenant), ("context", context)) if value}
    narrowed = list(narrowing.values())
    condition, charged = _charged_to(account, connection)
    sql = _SUMS.format(
        tally=quote(Tally._meta.db_table),
        ledger=quote(ModelCall._meta.db_table),
        reservations=quote(Reservation._meta.db_table),
        charged=condition,
        on_keys="" if account.is_personal else f"AND key_owner <> '{OWN_KEY}'",
        narrowed=" ".join(f"AND {quote(name)} = %s" for name in narrowing),
    )
    first_day = connection.ops.adapt_datefield_value(periods.first_day(period, day))
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    values = [str(account), period, first_day, *narrowed]
    values += [first_day, *charged, *narrowed, now, *charged, *narrowed]
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        parts = {part: (int(tokens or 0), dollars(cost), n) for part, tokens, cost, n in cursor}
    tally, pending, reserved = parts["tally"], parts["pending"], parts["reserved"]
    return Sums(tally[0] + pending[0], tally[1] + pending[1], *reserved[:2], pending[2])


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
