"""Days and months as the site counts them, whichever time zone a request has activated."""

from datetime import date, datetime, time, timedelta

from django.utils import timezone


def today() -> date:
    return datetime.now(timezone.get_default_timezone()).date()


def first_day(period: str, day: date) -> date:
    return {"day": day, "month": day.replace(day=1), "total": date.min}[period]


def reset_at(period: str, day: date) -> datetime | None:
    """When the period that holds `day` ends. A total never does."""
    if period == "total":
        return None
    if period == "day":
        following = day + timedelta(days=1)
    else:
        following = (day.replace(day=1) + timedelta(days=31)).replace(day=1)
    return datetime.combine(following, time.min, timezone.get_default_timezone())
