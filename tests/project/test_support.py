"""The test rig keeps its own promises."""

import asyncio

import psycopg
import pytest
import redis
from django.db import connection

from tests.support.services import require_program


def test_the_database_is_the_one_that_was_asked_for(db, request):
    assert connection.vendor == request.config.getoption("--database")
    if connection.vendor == "sqlite":
        assert connection.cursor().execute("PRAGMA journal_mode").fetchone() == ("wal",)
    else:
        assert connection.pool


def test_a_database_survives_a_restart_and_can_be_copied(postgres):
    url = postgres.create_database()
    with psycopg.connect(url) as first:
        first.execute("CREATE TABLE kept AS SELECT 7 AS n")
    postgres.restart()
    with psycopg.connect(postgres.create_database(url)) as copy:
        assert copy.execute("SELECT n FROM kept").fetchall() == [(7,)]


def test_redis_answers(redis_url):
    assert redis.Redis.from_url(redis_url).ping()


def test_no_browser_has_left_its_event_loop_running():
    assert asyncio.run(asyncio.sleep(0, "ran")) == "ran"


@pytest.mark.parametrize(
    ("require_all", "outcome"), [("", pytest.skip.Exception), ("1", pytest.fail.Exception)]
)
def test_a_missing_program_skips_unless_that_is_forbidden(monkeypatch, require_all, outcome):
    monkeypatch.setenv("COPILOT_TESTS_REQUIRE_ALL", require_all)
    with pytest.raises(outcome, match="no-such-program is not installed"):
        require_program("no-such-program")
