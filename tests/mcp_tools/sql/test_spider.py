"""Real people's queries give the same rows through `query_db` as they do directly."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from mcp_tools.execution.run import run_tool
from mcp_tools.testing import caller_for
from mcp_tools.tools.base import Call
from tests.support.spider import questions, spider_database


@pytest.fixture
def reader(olga, django_db_blocker, settings):
    settings.MCP_TOOLS_SQL_NO_WAL_TIMEOUT_MS = 60_000  # nobody writes to these files
    with django_db_blocker.unblock():
        yield olga


def as_stored(value, kind):
    if isinstance(value, str) and kind == "decimal":
        return float(value)
    if isinstance(value, str) and kind == "datetime" and value.endswith("+00:00"):
        return str(datetime.fromisoformat(value).replace(tzinfo=None))
    return value


def is_same(got, expected):
    if isinstance(got, int | float) and isinstance(expected, int | float):
        return math.isclose(got, expected, rel_tol=1e-9)
    return got == expected


def in_any_order(row):
    return [f"{value:.6e}" if isinstance(value, int | float) else repr(value) for value in row]


def miss(caller, direct, sql):
    outcome = run_tool(
        Call(
            caller, "query_db", {"sql": sql, "allow_repeats": True}, max_rows=10**6, max_bytes=10**8
        )
    )
    if not outcome.ok:
        return outcome.result["message"]
    got = [list(map(as_stored, row, outcome.result["types"])) for row in outcome.result["rows"]]
    expected = direct.execute(sql).fetchall()
    if "order by" not in sql.lower():
        got, expected = sorted(got, key=in_any_order), sorted(expected, key=in_any_order)
    if len(got) == len(expected) and all(
        len(a) == len(b) and all(map(is_same, a, b)) for a, b in zip(got, expected, strict=True)
    ):
        return None
    return f"{got[:3]} instead of {expected[:3]}"


@pytest.mark.skipif("config.getoption('database') != 'sqlite'", reason="its files are SQLite's")
def test_the_dev_queries_keep_their_rows(reader, test_data):
    count, misses = 0, []
    for name, records in questions(test_data).items():
        with spider_database(test_data, name) as direct:
            caller = caller_for(reader, time_zone=ZoneInfo("UTC"))
            count += len(records)
            for sql in (record["query"] for record in records):
                if reason := miss(caller, direct, sql):
                    misses.append(f"{name}: {sql}\n    {reason}")
    print(f"{count - len(misses)} of {count} are the same.", *misses, sep="\n")
    assert count == 1034
    assert count - len(misses) >= 1020
