import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.services import wait_until
from tests.usage.books import claim, spend, spender
from usage import locks, rollups
from usage.models import DailyUsage, QuotaRule, Reservation
from usage.quotas import gate

pytestmark = pytest.mark.django_db(transaction=True)


def on_own_connection(function, *arguments):
    try:
        return function(*arguments)
    except gate.QuotaRefusal as refusal:
        return refusal.code
    finally:
        connection.close()


def at_once(function, arguments):
    barrier = threading.Barrier(len(arguments))

    def run(argument):
        barrier.wait()
        return on_own_connection(function, argument)

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(run, arguments))


def impatiently(function, argument):
    on_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA busy_timeout = 10" if on_sqlite else "SET lock_timeout = 10")
        try:
            return function(argument)
        finally:
            if not on_sqlite:
                cursor.execute("RESET lock_timeout")


def test_of_many_users_one_gets_the_last_of_a_pooled_budget(django_user_model, monkeypatch):
    def dawdling(limits, read=gate.standings):
        found = read(limits)
        time.sleep(0.05)  # room for a rival to read the same sums, were it not locked out
        return found

    monkeypatch.setattr(gate, "standings", dawdling)
    QuotaRule.objects.create(pooled=True, max_tokens=500)
    users = [django_user_model.objects.create_user(f"user{n}") for n in range(8)]
    answers = at_once(gate.reserve, [claim(spender(user)) for user in users])
    assert answers.count("quota_exceeded") == 7


def test_rollups_at_once_count_each_call_once(ana):
    for _ in range(20):
        spend(spender(ana), 5)
    counts = at_once(rollups.roll_up_batch, [7, 7, 7, 7])
    assert sum(counts) == 20
    assert DailyUsage.objects.values_list("calls", "prompt_tokens").get() == (20, 100)


def test_a_check_outwaits_the_databases_patience(ana, monkeypatch):
    QuotaRule.objects.create(max_tokens=500)
    timeouts, gave_up_waiting = [], locks.gave_up_waiting
    monkeypatch.setattr(
        locks, "gave_up_waiting", lambda e: timeouts.append(e) or gave_up_waiting(e)
    )
    with ThreadPoolExecutor(1) as pool:
        with locks.holding(f"user:{ana.pk}"):
            answer = pool.submit(on_own_connection, impatiently, gate.reserve, claim(spender(ana)))
            wait_until(lambda: len(timeouts) > 1 or answer.done())
        assert answer.result() == []
    assert len(timeouts) > 1
    assert Reservation.objects.count() == 1


def test_a_lock_held_past_the_turns_lease_refuses_the_turn(ana):
    QuotaRule.objects.create(max_tokens=500)
    late = claim(spender(ana), expires_at=timezone.now())
    with ThreadPoolExecutor(1) as pool, locks.holding(f"user:{ana.pk}"):
        answer = pool.submit(on_own_connection, impatiently, gate.reserve, late)
        assert answer.result() == "quota_unavailable"
