from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from copilot.compact.periods import bounds, periods_in
from copilot.compact.words import numbers_in
from mcp_tools import Caller
from mcp_tools.periods import DAY, Calendar


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("sales last month", "2026-02-01", "2026-02-28"),
        ("vendas no mês passado", "2026-02-01", "2026-02-28"),
        ("in the past two weeks", "2026-03-18", "2026-03-31"),
        ("nos próximos 3 dias", "2026-03-31", "2026-04-03"),
        ("this week", "2026-03-29", "2026-04-04"),
        ("last quarter", "2025-10-01", "2025-12-31"),
        ("Q2 2025", "2025-04-01", "2025-06-30"),
        ("em março de 2024", "2024-03-01", "2024-03-31"),
        ("in May", "2026-05-01", "2026-05-31"),
        ("on Jan 5th, 2024", "2024-01-05", "2024-01-05"),
        ("in 2025?", "2025-01-01", "2025-12-31"),
    ],
)
def test_a_period_is_understood_as_people_write_it(text, first, last):
    [name] = periods_in(text)
    with time_machine.travel(datetime(2026, 4, 1, 1, tzinfo=UTC)):
        calendar = Calendar(Caller(None, time_zone=ZoneInfo("America/Sao_Paulo")))
    assert bounds(name, calendar) == (date.fromisoformat(first), date.fromisoformat(last) + DAY)


@pytest.mark.parametrize("text", ["may I see INV-2024", "over $2000", "on 2026-02-30", "5000"])
def test_other_words_and_numbers_are_no_period(text):
    assert periods_in(text) == []


@pytest.mark.parametrize("text", ["10000", "10,000", "$10,000.00", "10.000,00", "10k", "10 mil"])
def test_a_number_is_understood_as_people_write_it(text):
    assert numbers_in(f"more than {text}?") == ["10000"]
