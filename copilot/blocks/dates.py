"""Dates by name, so that a saved "this month" is still right next month."""

import re
from datetime import date, datetime, timedelta

from django.utils.formats import get_format

from mcp_tools import Caller

DAY = timedelta(days=1)

_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_STEPS = {"last": -1, "this": 0, "next": 1}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_PERIOD = re.compile(r"(last|this|next)_(week|month|quarter|year)")
_RECENT = re.compile(r"last_([1-9][0-9]{0,3})_(days|months)")
_DISTANCE = re.compile(r"days_(ago|ahead)_([0-9]{1,4})")


class Calendar:
    """One viewer's: today in their time zone, and weeks as their language starts them."""

    def __init__(self, caller: Caller) -> None:
        self.today = datetime.now(caller.time_zone).date()
        self.first_weekday = int(get_format("FIRST_DAY_OF_WEEK", caller.language))  # 0 is Sunday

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
            first = self.today - before * DAY if match[2] == "days" else self._month(-before)
            return first, self.today
        if not (match := _PERIOD.fullmatch(name)):
            return None
        step = _STEPS[match[1]]
        if match[2] == "week":
            into_week = (self.today.isoweekday() - self.first_weekday) % 7
            first = self.today + (7 * step - into_week) * DAY
            return first, first + 6 * DAY
        length = _MONTHS[match[2]]
        offset = step * length - (self.today.month - 1) % length
        return self._month(offset), self._month(offset + length) - DAY

    def _month(self, offset: int) -> date:
        year, month = divmod(self.today.year * 12 + self.today.month - 1 + offset, 12)
        return date(year, month + 1, 1)


def edges(first: date, last: date) -> dict[str, date]:
    """`< after` takes in the whole of the last day, which `<= end` does not for a datetime."""
    return {"start": first, "end": last, "after": last + DAY}
