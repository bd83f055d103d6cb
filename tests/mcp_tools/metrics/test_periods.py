from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from mcp_tools.testing import caller_for
from tests.mcp_tools.metrics.asking import result, rows
from tests.shop.models import Invoice


@pytest.fixture
def invoiced(shop, declare):
    """`invoiced("2026-03-01 10:00", …)` replaces the invoices by one at each time, in UTC."""
    declare(Invoice, time_field="created_at")

    def at(*times):
        Invoice.objects.all().delete()
        for number, text in enumerate(times):
            moment = datetime.fromisoformat(text).replace(tzinfo=UTC)
            Invoice.objects.create(customer=shop.acme, number=number, total=1, created_at=moment)

    return at


@pytest.mark.parametrize(
    ("today", "period", "compare", "earlier"),
    [
        ("2026-03-10", "last_month", "previous_period", ("2026-01-01", "2026-01-31")),
        ("2026-03-10", "this_month", "previous_period", ("2026-02-01", "2026-02-10")),
        ("2026-03-30", "this_month", "previous_period", ("2026-02-01", "2026-02-28")),
        ("2026-05-10", "this_quarter", "previous_period", ("2026-01-01", "2026-02-10")),
        ("2026-03-10", "this_year", "previous_year", ("2025-01-01", "2025-03-10")),
        ("2026-03-10", "this_week", "previous_period", ("2026-03-01", "2026-03-03")),
        ("2026-04-30", "last_30_days", "previous_period", ("2026-03-02", "2026-03-31")),
        ("2026-03-10", "last_3_months", "previous_period", ("2025-10-01", "2025-12-10")),
        ("2025-03-10", "last_month", "previous_year", ("2024-02-01", "2024-02-29")),
        ("2026-03-10", "last_fiscal_year", "previous_period", ("2023-04-01", "2024-03-31")),
    ],
)
def test_the_earlier_period(ana, invoiced, now, settings, today, period, compare, earlier):
    settings.MCP_TOOLS_FISCAL_YEAR_FIRST_MONTH = 4
    now(f"{today} 12:00")
    previous = result(ana, "invoice", "count", period=period, compare=compare)["period"]["previous"]
    assert (previous["start"], previous["end"]) == earlier


def test_a_morning_is_compared_with_a_morning(ana, invoiced, now):
    now("2026-03-10 09:00")
    invoiced("2026-03-10 08:00", "2026-03-09 08:30", "2026-03-09 15:00")
    answer = result(ana, "invoice", "count", period="today", compare="previous_period")
    assert answer["totals"] == {"count": 1, "count:previous": 1}
    assert answer["reading"].endswith("10 Mar 2026, compared with 9 Mar 2026 until 9 a.m.")


def test_a_series_has_its_empty_periods_but_none_that_are_still_to_come(ana, invoiced, now):
    now("2026-03-10 09:00")
    invoiced("2026-02-14 08:00")
    assert rows(
        ana, "invoice", "count", "total__avg", by="created_at:month", period="this_year"
    ) == [
        ["2026-01-01", 0, None],
        ["2026-02-01", 1, "1.00"],
        ["2026-03-01", 0, None],
    ]


def test_the_hour_that_comes_twice_is_two_buckets(ana, invoiced):
    invoiced("2025-11-02 05:30", "2025-11-02 06:30", "2025-11-02 06:45")
    caller = caller_for(ana, time_zone=ZoneInfo("America/New_York"))
    assert rows(caller, "invoice", "count", by=["created_at:hour"]) == [
        ["2025-11-02T01:00:00-04:00", 1],
        ["2025-11-02T01:00:00-05:00", 2],
    ]


@pytest.mark.parametrize(("language", "start"), [("en", "2026-03-08"), ("de", "2026-03-02")])
def test_a_week_starts_as_the_language_has_it(ana, invoiced, language, start):
    invoiced("2026-03-08 12:00")
    caller = caller_for(ana, language=language)
    assert rows(caller, "invoice", "count", by=["created_at:week"]) == [[start, 1]]


def test_a_site_without_time_zones_has_periods_and_buckets(ana, shop, settings):
    settings.USE_TZ = False
    Invoice.objects.update(created_at=datetime(2026, 3, 31, 23, 30))  # noqa: DTZ001
    period = {"field": "created_at", "start": "2026-03-31", "end": "2026-03-31"}
    assert rows(ana, "invoice", "count", by=["created_at:month"], period=period) == [
        ["2026-03-01", 3]
    ]
    hours = rows(ana, "invoice", "count", by=["created_at:hour"], period=period)
    assert (len(hours), hours[-1]) == (24, ["2026-03-31T23:00:00", 3])


@pytest.mark.parametrize(("start", "last"), [("2025-02-28", 28), ("2025-02-01", 29)])
def test_only_a_whole_february_is_compared_with_a_leap_day(ana, shop, start, last):
    period = {"field": "due_on", "start": start, "end": "2025-02-28"}
    answer = result(ana, "invoice", "count", period=period, compare="previous_year")
    assert answer["period"]["previous"]["end"] == f"2024-02-{last}"
