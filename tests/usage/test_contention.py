import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.usage.books import claim, gate_of, spend, spender, start
from usage import locks, rollups
from usage.models import DailyUsage, ModelCall, QuotaRule
from usage.quotas import gate

pytestmark = pytest.mark.django_db(transaction=True)


def on_own_connection(function, *arguments):
    try:
        return function(*arguments)
    except gate.QuotaBusy as refusal:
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


def test_of_many_calls_that_meet_at_most_one_gets_the_last_of_a_pooled_budget(django_user_model):
    QuotaRule.objects.create(pooled=True, max_tokens=500)
    users = [spender(django_user_model.objects.create_user(f"user{n}")) for n in range(8)]
    for _ in range(5):
        answers = at_once(start, users)
        assert answers.count("quota_exceeded") == 8 - ModelCall.objects.count() >= 7
        ModelCall.objects.all().delete()


def test_rollups_at_once_count_each_call_once(ana):
    for _ in range(20):
        spend(spender(ana), 5)
    counts = at_once(rollups.roll_up_batch, [7, 7, 7, 7])
    assert sum(counts) == 20
    assert DailyUsage.objects.values_list("calls", "prompt_tokens").get() == (20, 100)


def test_a_database_that_tires_of_waiting_is_asked_again(ana, database_vendor):
    with ThreadPoolExecutor(1) as pool, locks.holding("anything"):
        if database_vendor == "postgresql":
            connection.cursor().execute(f"LOCK TABLE {ModelCall._meta.db_table}")
        turn = gate_of(spender(ana))
        answer = pool.submit(on_own_connection, impatiently, turn.open_call, claim())
        assert answer.result() == "quota_unavailable"
    assert turn.open_call(claim())
