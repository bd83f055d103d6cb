"""The quota check and the console's pages, with 200,000 ledger rows and with two million.

    python -m benchmarks.usage_scale [--database postgresql] [--rows 200000]

Both ledgers are generated, for 1,000 users of whom 400 are active on any day. The larger has four
times the days and two and a half times the calls a day. The real rollup runs over each, and then
the last five minutes' calls are added. Rounds alternate between the two databases, so that load on
the machine falls on both alike. Exits with 1 if a target is missed.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from datetime import timedelta

import django
from django.db import connection, transaction
from django.utils import timezone

from tests.support.environment import forget_the_developers_configuration

USERS, ACTIVE_USERS, GROUPS = 1000, 400, 10
CHECK_TARGET_MS, PAGE_TARGET_MS = 3, 300
NOISE = 1.25  # the ratio up to which two medians count as equal
ROUNDS = 7
MODELS = [("anthropic", "claude-haiku-4-5"), ("openai", "gpt-5-mini"), ("openrouter", "a/b:free")]
PAGES = ["overview/", "usage/", "usage/?by=day", "usage/?by=model", "usage/?search=user12"]
PAGES += ["usage/?format=csv", "providers/", "observability/", "rules/?user=user7"]


def calls(day, active_users, calls_each, rng):
    for user in rng.sample(range(1, USERS + 1), active_users):
        provider, model = MODELS[user % len(MODELS)]
        for _ in range(calls_each):
            prompt, completion = rng.randrange(500, 9000), rng.randrange(20, 600)
            yield {
                "user_id": user,
                "token": str(user),
                "tenant": "",
                "unit": f"unit{user % 25}",
                "context": "embed_chat",
                "groups": f"[{user % GROUPS + 1}]",
                "created_at": f"{day} 12:00:00",
                "day": str(day),
                "turn": f"{rng.getrandbits(128):032x}",
                "provider": provider,
                "model": model,
                "key_owner": "server",
                "is_free": provider == "openrouter",
                "prompt_tokens": prompt,
                "completion_tokens": completion,
                "cache_read_tokens": prompt // 2,
                "cache_write_tokens": 0,
                "reasoning_tokens": 0,
                "latency_ms": rng.randrange(400, 5000),
                "outcome": "error" if rng.random() < 0.02 else "ok",
                "cost": f"{(prompt + 5 * completion) / 1e6:.6f}",
                "cost_source": "provider",
                "is_estimate": False,
                "rolled_up": False,
                "is_in_non_staff_pool": False,
            }


def insert(rows):
    rows = list(rows)
    columns = ", ".join(map(connection.ops.quote_name, rows[0]))
    marks = ", ".join(["%s"] * len(rows[0]))
    with transaction.atomic(), connection.cursor() as cursor:
        sql = f"INSERT INTO copilot_usage_modelcall ({columns}) VALUES ({marks})"
        cursor.executemany(sql, [tuple(row.values()) for row in rows])


def build(days, calls_each):
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command

    from copilot.preferences.models import ProviderConfig
    from usage import periods, rollups
    from usage.models import ModelCall, QuotaRule

    call_command("migrate", verbosity=0)
    users = User.objects.bulk_create(User(n, username=f"user{n}") for n in range(1, USERS + 1))
    User.objects.filter(pk=1).update(is_staff=True, is_superuser=True)
    groups = Group.objects.bulk_create(Group(n, f"group{n}") for n in range(1, GROUPS + 1))
    ProviderConfig.objects.bulk_create(ProviderConfig(user=u, provider="openai") for u in users)
    roomy = {"max_tokens": 10**15, "context": "embed_chat"}
    QuotaRule.objects.bulk_create(
        [
            QuotaRule(period="day", **roomy),
            QuotaRule(period="total", pooled=True, **roomy),
            *(QuotaRule(scope="group", group=g, period="month", **roomy) for g in groups),
            *(QuotaRule(scope="user", user=u, period="day", **roomy) for u in users[::10]),
            QuotaRule(period="month", max_tokens=10**15, context="gateway"),
        ]
    )
    rng, rolling = random.Random(1), 0
    for age in reversed(range(days)):
        insert(calls(periods.today() - timedelta(days=age), ACTIVE_USERS, calls_each, rng))
        started = time.perf_counter()
        rollups.roll_up()
        rolling += time.perf_counter() - started
    insert(calls(periods.today(), max(ACTIVE_USERS * calls_each // 288, 1), 1, rng))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would have
    count = ModelCall.objects.count()
    print(f"{count:,} rows; the rollup did {count / rolling:,.0f} a second", flush=True)


def measure(timings, rng):
    from django.contrib.auth.models import User
    from django.test import Client

    from usage.ledger import Bill
    from usage.quotas.gate import Claim, Gate
    from usage.spender import Spender

    checks = {
        "default budgets": "other",
        "one limit": "gateway",
        "three limits, one pooled": "embed_chat",
    }
    for name, context in checks.items():
        for user in rng.sample(range(1, USERS + 1), 60):
            spender = Spender(user, str(user), "", "unit1", context, (user % GROUPS + 1,))
            expires_at = timezone.now() + timedelta(minutes=2)
            gate, claim = Gate(Bill(spender, "turn")), Claim(*MODELS[0], expires_at=expires_at)
            started = time.perf_counter()
            call = gate.open_call(claim)
            timings[f"quota check: {name}"].append(time.perf_counter() - started)
            gate.bill.withdraw(call)

    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.get(pk=1))
    for page in PAGES:
        started = time.perf_counter()
        response = client.get(f"/admin/copilot/console/{page}")
        timings[f"page: {page}"].append(time.perf_counter() - started)
        assert response.status_code == 200, (page, response.status_code)


def use(name):
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()
    connection.settings_dict["NAME"] = name


def report(small, large):
    print(f"\n{'median, ms':40} {'small':>8} {'large':>8} {'ratio':>6}")
    all_met = True
    for name in small:
        before, after = (1000 * statistics.median(timings[name]) for timings in (small, large))
        target = CHECK_TARGET_MS if name.startswith("quota") else PAGE_TARGET_MS
        is_met = max(before, after) < target and after / before < NOISE
        all_met &= is_met
        print(
            f"{name:40} {before:8.2f} {after:8.2f} {after / before:6.2f}",
            "" if is_met else "MISSED",
        )
    return all_met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--rows", type=int, default=200_000, help="in the smaller ledger")
    options = parser.parse_args()
    forget_the_developers_configuration()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", VAR_DIR=folder)
        names = [f"{folder}/small.sqlite3", f"{folder}/large.sqlite3"]
        if options.database == "postgresql":
            from tests.support.services import Postgres

            server = Postgres()
            server.start()
            stack.callback(server.remove)
            stack.callback(use, "postgres")
            os.environ["DATABASE_URL"] = server.url()
            names = [server.create_database().rpartition("/")[2] for _ in names]
        django.setup()

        days = max(options.rows // (ACTIVE_USERS * 10), 1)
        for name, shape in zip(names, [(days, 10), (days * 4, 25)], strict=True):
            use(name)
            build(*shape)
            measure(defaultdict(list), random.Random(0))  # to warm up
        timings = {name: defaultdict(list) for name in names}
        for number in range(ROUNDS):
            for name in names:
                use(name)
                measure(timings[name], random.Random(number))
        return report(*timings.values())


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
