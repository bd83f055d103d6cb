"""Whatever happens in whatever order, the books equal a plain list of the calls."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import time_machine
from django.db import transaction
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tests.usage.books import begin, end
from usage import ledger, reports, retention, rollups
from usage.models import ModelCall
from usage.quotas.sums import Spending, sums_of
from usage.spender import Account, Spender

ZONE = ZoneInfo("America/New_York")
START = datetime(2026, 10, 31, 23, 0, tzinfo=ZONE)  # a month ends, and then the clocks go back

calls = st.tuples(st.integers(0, 2), st.integers(0, 5000))
costs = st.none() | st.integers(0, 10**9).map(lambda nanos: Decimal(nanos) / 10**9)
steps = st.one_of(
    st.tuples(st.just("call"), calls, costs),
    st.tuples(st.just("open"), calls),
    st.tuples(st.just("close"), st.integers(0, 5000), costs),
    st.tuples(st.just("abandon")),
    st.tuples(st.just("roll_up"), st.sampled_from([1, 2, None])),
    st.tuples(st.just("prune")),
    st.tuples(st.just("wait"), st.sampled_from([1, 13, 25, 49, 24 * 29])),
)


@dataclass
class Entry:
    call: ModelCall
    spender: Spender
    day: date
    tokens: int
    cost: Decimal | None = None


class World:
    def __init__(self, spenders, clock):
        self.spenders, self.clock = spenders, clock
        self.entries, self.open_entries = [], []
        self.pruned = 0

    @property
    def today(self):
        return datetime.now(ZONE).date()

    def open(self, call):
        who, estimate = self.spenders[call[0]], call[1]
        entry = Entry(begin(who, estimate, turn="turn"), who, self.today, estimate)
        self.entries.append(entry)
        self.open_entries.append(entry)

    def call(self, call, cost):
        self.open(call)
        self.close(call[1] + 1, cost, position=-1)

    def close(self, tokens, cost, position=0):
        if self.open_entries:
            entry = self.open_entries.pop(position)
            still_kept = ModelCall.objects.filter(pk=entry.call.pk).exists()
            end(entry.call, tokens // 2, completion=tokens - tokens // 2, cost=cost)
            if still_kept:  # once retention has taken an abandoned call, its estimate stands
                entry.tokens, entry.cost = tokens, cost

    def abandon(self):
        ledger.close_abandoned_calls("turn")

    def roll_up(self, size):
        rollups.roll_up_batch(size) if size else rollups.roll_up()

    def prune(self):
        self.pruned += retention.prune_ledger()

    def wait(self, hours):
        self.clock.shift(timedelta(hours=hours))

    def check_ledger_and_reports(self):
        kept = {pk: rest for pk, *rest in ModelCall.objects.values_list("pk", "day", "cost")}
        assert len(kept) == len(self.entries) - self.pruned
        assert all(kept.get(e.call.pk, [e.day, e.cost]) == [e.day, e.cost] for e in self.entries)

        report = reports.report(START.date(), self.today, ["day", "user_id"])
        assert set(report) == {(e.day, e.spender.user_id) for e in self.entries}
        for key, totals in report.items():
            entries = [e for e in self.entries if (e.day, e.spender.user_id) == key]
            assert (totals.tokens, totals.cost) == added(entries)
            assert totals.calls == len(entries)
            assert totals.unpriced_calls == sum(e.cost is None for e in entries)

    def check_quota_sums(self):
        who = self.spenders[0]
        members = {
            Account("global"): self.spenders,
            Account("group", "1"): self.spenders[::2],
            Account("unit", "North"): self.spenders[::2],
            Account("user", str(who.user_id)): self.spenders[:2],
            Account("token", "a"): [who],
        }
        starts = {"day": self.today, "month": self.today.replace(day=1), "total": date.min}
        expected = {}
        for account, spenders in members.items():
            for period, start in starts.items():
                for tenant, context in [("", ""), ("acme", "embed_chat")]:
                    among = [s for s in spenders if not tenant or s == who]
                    entries = [e for e in self.entries if e.spender in among and e.day >= start]
                    expected[Spending(account, period, tenant, context)] = added(entries)
        found = sums_of(expected, self.today)
        assert {key: (sums.tokens, sums.cost) for key, sums in found.items()} == expected


def added(entries):
    return sum(e.tokens for e in entries), sum(e.cost or 0 for e in entries)


@hypothesis_settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # shrinking a failure would take minutes
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(steps, min_size=12, max_size=25))
def test_ledger_rollups_and_quota_sums_agree(ana, bob, settings, history):
    settings.TIME_ZONE = ZONE.key
    settings.COPILOT_LEDGER_RETENTION_DAYS = 1
    spenders = [
        Spender(ana.pk, "a", "acme", "North", "embed_chat", (1, 2)),
        Spender(ana.pk, "b", "globex", "", "embed_chat", (11,)),
        Spender(bob.pk, "c", "acme", "North", "gateway", (1,)),
    ]
    with time_machine.travel(START, tick=False) as clock, transaction.atomic():
        world = World(spenders, clock)
        for name, *arguments in history:
            getattr(world, name)(*arguments)
            world.check_ledger_and_reports()
            world.check_quota_sums()
        transaction.set_rollback(True)
