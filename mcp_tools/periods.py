"""Dates by name, so that a saved "this month" is still right next month."""

import re
from calendar import monthrange
from datetime import date, datetime, timedelta

from django.utils.formats import get_format

from mcp_tools import conf
from mcp_tools.caller import Caller

DAY = timedelta(days=1)
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "fiscal_quarter": 3, "fiscal_year": 12}

_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_STEPS = {"last": -1, "this": 0, "next": 1}
_PERIOD = re.compile(r"(last|this|next)_([a-z_]+)")
_RECENT = re.compile(r"last_([1-9][0-9]{0,3})_(days|months)")
_DISTANCE = re.compile(r"days_(ago|ahead)_([0-9]{1,4})")


class Calendar:
    """One viewer's: today in their time zone, and weeks as their language starts them."""

    def __init__(self, caller: Caller) -> None:
        self.now = datetime.now(caller.time_zone)
        self.today = self.now.date()
        self.first_weekday = int(get_format("FIRST_DAY_OF_WEEK", caller.language))  # 0 is Sunday
        self.fiscal_month = conf.FISCAL_YEAR_FIRST_MONTH.get()

    @property
    def units(self) -> list[str]:
        """The calendar's periods, from the shortest. Fiscal ones need their setting."""
        longer = [unit for unit in MONTHS_IN if self.fiscal_month or "fiscal" not in unit]
        return ["day", "week", *longer]

    def start_of(self, unit: str, day: date) -> date:
        """The first day of the week, month or other unit that this day is in."""
        if unit not in MONTHS_IN:
            into_week = (day.isoweekday() - self.first_weekday) % 7
            return day - into_week * DAY if unit == "week" else day
        first_month = self.fiscal_month if "fiscal" in unit else 1
        return shift(day.replace(day=1), "month", -((day.month - first_month) % MONTHS_IN[unit]))

    def day(self, name: str) -> date | None:
        """Such as `today`, `days_ago_30`, `this_month_start` or `last_year_end`."""
        if name in _DAYS:
            return self.today + _DAYS[name] * DAY
        if match := _DISTANCE.fullmatch(name):
            return self.today + int(match[2]) * (-DAY if match[1] == "ago" else DAY)
        period_name, _separator, edge = name.rpartition("_")
        period = self.period(period_name)
        return edges(*period).get(edge) if period else None

    def period(self, name: str) -> tuple[date, date] | None:
        """The first and last day of, for instance, `last_quarter` or `last_30_days`."""
        if name in _DAYS:
            day = self.today + _DAYS[name] * DAY
            return day, day
        if match := _RECENT.fullmatch(name):
            before = int(match[1]) - 1
            unit = match[2].removesuffix("s")
            return shift(self.start_of(unit, self.today), unit, -before), self.today
        match = _PERIOD.fullmatch(name)
        if not match or match[2] not in self.units[1:]:
            return None
        first = shift(self.start_of(match[2], self.today), match[2], _STEPS[match[1]])
        return first, shift(first, match[2], 1) - DAY


def shift(day: date, unit: str, count: int) -> date:
    """The same day so many units later, or the month's last day if it has no such day."""
    if unit not in MONTHS_IN:
        return day + count * (7 if unit == "week" else 1) * DAY
    year, month = divmod(day.year * 12 + day.month - 1 + count * MONTHS_IN[unit], 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def edges(first: date, last: date) -> dict[str, date]:
    """`< after` takes in the whole of the last day, which `<= end` does not for a datetime."""
    return {"start": first, "end": last, "after": last + DAY}
