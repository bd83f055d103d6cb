"""A question's period, the one that it is compared with, and the buckets of a time series."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from mcp_tools.metrics import errors
from mcp_tools.metrics.arguments import Period
from mcp_tools.periods import DAY, MONTHS_IN, Calendar, shift
from mcp_tools.reads.values import is_bare_date, parse_as

HOUR = timedelta(hours=1)
YEARS = range(1000, 9000)


@dataclass(frozen=True)
class Window:
    """Whole days in the caller's zone. Either end may be open."""

    start: date | None
    end: date | None
    until: datetime | None = None  # if only a part of the last day counts

    def lookups(self, type: str) -> dict[str, Any]:
        bounds = {"gte": self.start, "lt": self.end and self.end + DAY}
        found = {
            lookup: day if type == "date" else midnight(day)
            for lookup, day in bounds.items()
            if day
        }
        return found | ({"lt": _instant(self.until)} if self.until else {})

    def as_json(self) -> dict[str, Any]:
        return {"start": self.start, "end": self.end}


def window_of(calendar: Calendar, period: Period) -> Window:
    if period.name:
        days = calendar.period(period.name.strip())
        if days is None or days[0].year not in YEARS:
            names = [f"{step}_{unit}" for unit in calendar.units[1:] for step in ("this", "last")]
            names += ["today", "yesterday", "last_30_days", "last_12_months", "next_month"]
            message = _("There is no period “%(name)s”. Dates go in `start` and `end`.")
            raise errors.unknown(message, period.name, names)
        return Window(*days)
    start, end = _day(calendar, period.start), _day(calendar, period.end)
    if start and end and end < start:
        raise errors.invalid(_("The period ends before it starts."))
    return Window(start, end)


def earlier_window(
    calendar: Calendar, period: Period, window: Window, compare: str, type: str
) -> Window:
    start, end = window.start, window.end
    if not (start and end):
        raise errors.invalid(_("A comparison needs a period with a start and an end."))
    is_whole_months = start.day == 1 and (end + DAY).day == 1
    if compare == "previous_year":
        unit, count = "month", 12
    elif (period.name or "").endswith("_months") or (
        is_whole_months and not (period.name or "").endswith("_days")
    ):
        unit, count = "month", _months_between(start, end) + 1
    else:
        unit, count = "day", (end - start).days + 1
    if (start.year - count // (12 if unit == "month" else 365)) not in YEARS:
        raise errors.invalid(_("The period is too long to be compared."))
    first = shift(start, unit, -count)
    if start <= calendar.today <= end:
        last = shift(calendar.today, unit, -count)
        has_same_day = unit == "day" or last.day == calendar.today.day
        is_cut = type == "datetime" and has_same_day
        return Window(first, last, datetime.combine(last, calendar.now.time()) if is_cut else None)
    last = shift(end + DAY, unit, -count) - DAY if is_whole_months else shift(end, unit, -count)
    return Window(first, last)


@dataclass(frozen=True)
class Buckets:
    """The periods that a date is grouped into. Each is known by its start."""

    calendar: Calendar
    unit: str

    def first_of(self, day: date) -> Any:
        return midnight(day) if self.unit == "hour" else self.calendar.start_of(self.unit, day)

    def last_of(self, window: Window) -> Any:
        assert window.end
        if self.unit != "hour":
            return self.first_of(window.end)
        if window.until:
            return _instant(window.until.replace(minute=0, second=0, microsecond=0))
        return midnight(window.end + DAY) - HOUR

    def shifted(self, start: Any, count: int) -> Any:
        return start + count * HOUR if self.unit == "hour" else shift(start, self.unit, count)

    def between(self, first: Any, last: Any) -> int:
        if self.unit in MONTHS_IN:
            return _months_between(first, last) // MONTHS_IN[self.unit]
        return int((last - first) // {"hour": HOUR, "day": DAY, "week": 7 * DAY}[self.unit])

    def every(self, first: Any, last: Any) -> Iterator[Any]:
        return (self.shifted(first, step) for step in range(self.between(first, last) + 1))


def midnight(day: date) -> datetime:
    return _instant(datetime.combine(day, time()))


def _instant(wall_clock: datetime) -> datetime:
    return timezone.make_aware(wall_clock).astimezone(UTC) if settings.USE_TZ else wall_clock


def _months_between(first: date, last: date) -> int:
    return (last.year - first.year) * 12 + last.month - first.month


def _day(calendar: Calendar, text: str | None) -> date | None:
    if text is None:
        return None
    day = calendar.day(text.strip()) or (is_bare_date(text) and parse_as("date", text, "period"))
    if not day or day.year not in YEARS:
        message = _("A period starts and ends on a day, such as 2026-03-31, not “%(text)s”.")
        raise errors.invalid(message, text=text)
    return day
