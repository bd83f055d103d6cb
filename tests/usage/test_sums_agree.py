"""Whatever happens in whatever order, the books equal a plain list of the calls."""

import random
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
import time_machine

from tests.usage.books import begin, end
from usage import ledger, reports, retention, rollups
from usage.models import ModelCall
from usage.quotas.sums import Spending, sums_of
from usage.spender import Account, Spender

ZONE = ZoneInfo("America/New_York")
START = datetime(2026, 10, 31, 23, 0, tzinfo=ZONE)  # a month ends, and then the clocks go back

# Each step, and how often it is taken.
STEPS = {"call": 2, "open": 3, "close": 2, "abandon": 2, "roll_up": 3, "prune": 1, "wait": 2}


@dataclass
class Entry:
    call: ModelCall
    spender: Spender
    day: date
    tokens: int
    cost: Decimal | None = None


class World:
    def __init__(self, spenders, clock, chance):
        self.spenders, self.clock, self.chance = spenders, clock, chance
        self.entries, self.open_entries = [], []
        self.pruned = 0

    @property
    def today(self):
        return datetime.now(ZONE).date()

    def open(self):
        who, estimate = self.chance.choice(self.spenders), self.chance.randrange(5000)
        key_owner = self.chance.choice(["server", "server", "user"])
        call = begin(who, estimate, turn="turn", key_owner=key_owner)
        self.entries.append(Entry(call, who, self.today, estimate))
        self.open_entries.append(self.entries[-1])

    def call(self):
        self.open()
        self.close(position=-1)

    def close(self, position=0):
        if self.open_entries:
            entry, tokens = self.open_entries.pop(position), self.chance.randrange(5000)
            cost = self.chance.choice([None, Decimal(self.chance.randrange(10**9)) / 10**9])
            still_kept = ModelCall.objects.filter(pk=entry.call.pk).exists()
            end(entry.call, tokens // 2, completion=tokens - tokens // 2, cost=cost)
            if still_kept:  # once retention has taken an abandoned call, its estimate stands
                entry.tokens, entry.cost = tokens, cost

    def abandon(self):
        ledger.close_abandoned_calls("turn")

    def roll_up(self):
        size = self.chance.choice([1, 2, None])
        rollups.roll_up_batch(size) if size else rollups.roll_up()

    def prune(self):
        self.pruned += retention.prune_ledger()

    def wait(self):
        self.clock.shift(timedelta(hours=self.chance.choice([1, 13, 25, 49, 24 * 29])))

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
        on_the_servers_key = [e for e in self.entries if e.call.key_owner == "server"]
        for account, spenders in members.items():
            counted = self.entries if account.kind in ("user", "token") else on_the_servers_key
            for period, start in starts.items():
                for tenant, context in [("", ""), ("acme", "embed_chat")]:
                    among = [s for s in spenders if not tenant or s == who]
                    entries = [e for e in counted if e.spender in among and e.day >= start]
                    expected[Spending(account, period, tenant, context)] = added(entries)
        found = sums_of(expected, self.today)
        assert {key: (sums.tokens, sums.cost) for key, sums in found.items()} == expected


def added(entries):
    return sum(e.tokens for e in entries), sum(e.cost or 0 for e in entries)


@pytest.mark.parametrize("seed", range(8))
def test_ledger_rollups_and_quota_sums_agree(ana, bob, settings, seed):
    settings.TIME_ZONE = ZONE.key
    settings.COPILOT_LEDGER_RETENTION_DAYS = 1
    spenders = [
        Spender(ana.pk, "a", "acme", "North", "embed_chat", (1, 2)),
        Spender(ana.pk, "b", "globex", "", "embed_chat", (11,)),
        Spender(bob.pk, "c", "acme", "North", "gateway", (1,)),
    ]
    chance = random.Random(seed)
    with time_machine.travel(START, tick=False) as clock:
        world = World(spenders, clock, chance)
        for step in chance.choices(list(STEPS), list(STEPS.values()), k=30):
            getattr(world, step)()
            world.check_ledger_and_reports()
            world.check_quota_sums()
