"""What SQLite lacks for questions: time zones, exact sums and medians."""

import sqlite3
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from mcp_tools.metrics.kinds import WIDE
from mcp_tools.periods import shift


def _local(text: str, stored_zone: str, zone: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(stored_zone)).astimezone(ZoneInfo(zone))


def _local_day(text: str | None, stored_zone: str, zone: str) -> str | None:
    return text and _local(text, stored_zone, zone).date().isoformat()


def _hour_start(text: str | None, stored_zone: str, zone: str) -> str | None:
    if not text:
        return None
    return _local(text, stored_zone, zone).replace(minute=0, second=0, microsecond=0).isoformat()


def _first_day(text: str | None, months: int, first_month: int) -> str | None:
    if not text:
        return None
    day = date.fromisoformat(text[:10]).replace(day=1)
    return shift(day, "month", -((day.month - first_month) % months)).isoformat()


class _DecimalSum:
    """Each float stands for its first 15 digits, as it does for Django. The sum is text."""

    def __init__(self) -> None:
        self.total = Decimal(0)

    def step(self, value: Any) -> None:
        if value is not None:
            number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
            self.total = WIDE.add(self.total, number)

    def finalize(self) -> str:
        return str(self.total)


class _Middle:
    """The lower or the upper of the two values in the middle, which are one if the count is odd."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.is_upper = 0

    def step(self, value: Any, is_upper: int) -> None:
        self.is_upper = is_upper
        if value is not None:
            self.values.append(value)

    def finalize(self) -> Any:
        middle = (len(self.values) - 1 + self.is_upper) // 2
        return sorted(self.values)[middle] if self.values else None


def register(database: sqlite3.Connection) -> None:
    try:
        database.execute("SELECT copilot_first_day(NULL, 1, 1)").close()
    except sqlite3.OperationalError:
        # Only once, since a function cannot be replaced while the host has a cursor open.
        for function in (_local_day, _hour_start, _first_day):
            database.create_function(f"copilot{function.__name__}", 3, function, deterministic=True)
        aggregates: list[Any] = [("decimal_sum", 1, _DecimalSum), ("middle", 2, _Middle)]
        for name, arguments, aggregate in aggregates:
            database.create_aggregate(f"copilot_{name}", arguments, aggregate)
