"""Arithmetic on wall-clock times, by PostgreSQL's rules. It serves constants and SQLite."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

_MONTHS = {"month": 1, "mon": 1, "quarter": 3, "year": 12}
_SECONDS = {"second": 1, "sec": 1, "minute": 60, "min": 60, "hour": 3600}
_DAYS = {"day": 1, "week": 7}
_AMOUNT = re.compile(r"\s*([+-]?)\s*(\d{1,9}(?:\.\d{1,9})?)\s*([a-z]+?)s?\b")

UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
PARTS = (*UNITS, "dow", "isodow", "doy", "isoyear", "epoch")


@dataclass(frozen=True)
class Span:
    """An interval. Months and days go by the calendar, seconds by the clock."""

    months: int = 0
    days: int = 0
    seconds: float = 0

    def __mul__(self, factor: int) -> "Span":
        return Span(self.months * factor, self.days * factor, self.seconds * factor)

    @property
    def microseconds(self) -> int:
        return round(((self.months * 30 + self.days) * 86400 + self.seconds) * 1e6)


def parse_span(text: str) -> Span:
    """Read `3 days`, `-1 month` or `1 year 2 months`."""
    text = text.lower()
    if len(text) > 100 or not text.strip() or _AMOUNT.sub("", text).strip():
        raise ValueError(text)
    months = days = seconds = 0.0
    for sign, digits, unit in _AMOUNT.findall(text):
        if unit not in _MONTHS | _DAYS | _SECONDS:
            raise ValueError(text)
        amount = float(sign + digits)
        months += amount * _MONTHS.get(unit, 0)
        days += amount * _DAYS.get(unit, 0)
        seconds += amount * _SECONDS.get(unit, 0)
    days += (months - int(months)) * 30
    return Span(int(months), int(days), seconds + (days - int(days)) * 86400)


def as_datetime(value: date) -> datetime:
    return value if isinstance(value, datetime) else datetime.combine(value, time())


def read(text: str, zone: tzinfo) -> datetime:
    """The wall-clock time in this zone that a text stands for."""
    moment = datetime.fromisoformat(text.strip())
    if moment.tzinfo:
        return moment.astimezone(zone).replace(tzinfo=None)
    return moment.replace(fold=1) if text.endswith(" ") else moment


def write(moment: datetime) -> str:
    # A trailing space, which SQLite ignores, marks the repeated hour when clocks go back.
    return moment.isoformat(" ") + " " * moment.fold


def in_utc(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=zone).astimezone(UTC)


def shift(moment: datetime, span: Span, zone: tzinfo) -> datetime:
    if span.months:
        year, month = divmod(moment.year * 12 + moment.month - 1 + span.months, 12)
        moment = moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))
    if span.days:
        moment += timedelta(days=span.days)
    if span.seconds:
        later = in_utc(moment, zone) + timedelta(seconds=span.seconds)
        moment = later.astimezone(zone).replace(tzinfo=None)
    return moment


def whole_months(later: datetime, earlier: datetime) -> int:
    if later < earlier:
        return -whole_months(earlier, later)
    months = (later.year - earlier.year) * 12 + later.month - earlier.month
    return months - ((later.day, later.time()) < (earlier.day, earlier.time()))


def truncate(moment: datetime, unit: str) -> datetime:
    if unit in ("hour", "minute", "second"):
        minute = 0 if unit == "hour" else moment.minute
        second = moment.second if unit == "second" else 0
        return moment.replace(minute=minute, second=second, microsecond=0)
    day = as_datetime(moment.date())
    if unit in _MONTHS:
        return day.replace(month=day.month - (day.month - 1) % _MONTHS[unit], day=1)
    return day - timedelta(days=day.weekday()) if unit == "week" else day


def extract(moment: datetime, part: str, zone: tzinfo) -> Any:
    match part:
        case "quarter":
            return (moment.month + 2) // 3
        case "week":
            return moment.isocalendar().week
        case "isoyear":
            return moment.isocalendar().year
        case "isodow":
            return moment.isoweekday()
        case "dow":
            return moment.isoweekday() % 7
        case "doy":
            return moment.timetuple().tm_yday
        case "epoch":
            return in_utc(moment, zone).timestamp()
    return getattr(moment, part)
