from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.db import connection

from mcp_tools.testing import caller_for
from tests.mcp_tools.sql.asking import column, rows
from tests.shop.models import Invoice

pytestmark = pytest.mark.usefixtures("shop")


@pytest.fixture
def in_brazil(ana):
    """Her invoices were made at 01:00 UTC on the 1st, which is 22:00 on the day before."""
    return caller_for(ana, time_zone=ZoneInfo("America/Sao_Paulo"))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("created_at", "2026-01-31T22:00:00-03:00"),
        ("max(created_at)", "2026-01-31T22:00:00-03:00"),
        ("date(created_at)", "2026-01-31"),
        ("date(created_at, 'localtime')", "2026-01-31"),
        ("created_at::date", "2026-01-31"),
        ("strftime('%Y-%m', created_at)", "2026-01"),
        ("strftime('%s', created_at)", "1769907600"),
        ("to_char(created_at, 'YYYY-MM-DD HH24')", "2026-01-31 22"),
        ("extract(month FROM created_at)", 1),
        ("date_trunc('month', created_at)", "2026-01-01T00:00:00-03:00"),
        ("created_at < '2026-02-01'", True),
        ("created_at = '2026-02-01T01:00:00Z'", True),
        ("due_on", "2026-02-28"),
    ],
)
def test_times_are_the_callers(in_brazil, expression, expected):
    sql = f"SELECT {expression} FROM shop_invoice WHERE number = 'A-2'"
    assert column(in_brazil, sql) == [expected]


@time_machine.travel(datetime(2026, 4, 1, 1, tzinfo=UTC), tick=False)
def test_last_month_at_ten_at_night_on_the_31st(in_brazil):
    assert rows(in_brazil, "SELECT CURRENT_DATE, date('now'), now()") == [
        ["2026-03-31", "2026-03-31", "2026-03-31T22:00:00-03:00"]
    ]
    for last_month in (
        "strftime('%Y-%m', created_at) = strftime('%Y-%m', 'now', 'start of month', '-1 day')",
        "date_trunc('month', created_at) = date_trunc('month', CURRENT_DATE - INTERVAL '1 month')",
        "created_at >= date('now', 'start of month', '-1 month') "
        "AND created_at < date('now', 'start of month')",
    ):
        assert column(in_brazil, f"SELECT number FROM shop_invoice WHERE {last_month}") == ["B-1"]


def test_the_hour_that_is_repeated_when_clocks_go_back(ana, shop):
    first = datetime(2026, 11, 1, 5, 30, tzinfo=UTC)
    Invoice.objects.filter(number="A-1").update(created_at=first)
    Invoice.objects.filter(number="A-2").update(created_at=first + timedelta(hours=1))
    caller = caller_for(ana, time_zone=ZoneInfo("America/New_York"))
    sql = """SELECT min(created_at), max(created_at), max(created_at) - min(created_at)
             FROM shop_invoice WHERE date(created_at) = '2026-11-01'"""
    hours = "SELECT round((julianday(max(created_at)) - julianday(min(created_at))) * 24)"
    if connection.vendor == "sqlite":
        assert rows(caller, f"{hours} FROM shop_invoice WHERE number LIKE 'A%'") == [[1]]
    assert rows(caller, sql) == [
        ["2026-11-01T01:30:00-04:00", "2026-11-01T01:30:00-05:00", "P0DT01H00M00S"]
    ]
