"""When a subscription is due. A time of day is read on its zone's clock."""

from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from django.conf import settings
from django.utils import timezone
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from copilot.blocks.spec import Shape
from dashboards.mail.formats import write_date

Clock = Annotated[
    str,
    StringConstraints(strip_whitespace=True, pattern=r"^([01]?[0-9]|2[0-3]):[0-5][0-9]$"),
    AfterValidator(lambda text: text.zfill(5)),
]


class Schedule(Shape):
    every: Literal["hour", "day", "week", "month"]
    at: Clock = Field("08:00", description="Every hour, only its minutes count")
    weekday: int | None = Field(None, ge=1, le=7, description="Monday is 1")
    day: int | None = Field(None, ge=1, le=31, description="A shorter month uses its last")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.weekday and self.every != "week":
            raise ValueError('a weekday needs every: "week"')
        if self.day and self.every != "month":
            raise ValueError('a day needs every: "month"')
        return self

    def next_after(self, moment: datetime, zone: ZoneInfo) -> datetime:
        """A time that the clocks skip comes that much later, and one that they repeat, once."""
        moment, clock = moment.astimezone(UTC), time.fromisoformat(self.at)
        if self.every == "hour":
            start = moment.replace(second=0, microsecond=0)
            minutes = (start + timedelta(minutes=number) for number in count(1))
            due = next(each for each in minutes if each.astimezone(zone).minute == clock.minute)
        else:
            days = (moment.astimezone(zone).date() + timedelta(number) for number in count(-1))
            times = (datetime.combine(day, clock, zone) for day in days if self._falls_on(day))
            due = next(each for each in times if each > moment).astimezone(UTC)
        if settings.USE_TZ:
            return due
        # In an hour that the site's clock repeats, a later time may be stored as a past one.
        site = timezone.get_default_timezone()
        stored = timezone.make_naive(due, site)
        return stored if stored > timezone.make_naive(moment, site) else self.next_after(due, zone)

    def _falls_on(self, day: date) -> bool:
        if self.every == "month":
            return day.day == min(self.day or 1, monthrange(day.year, day.month)[1])
        return self.every == "day" or day.isoweekday() == (self.weekday or 1)

    def in_words(self) -> str:
        template = {
            "hour": _("Every hour, at %(minute)s minutes past"),
            "day": _("Every day at %(time)s"),
            "week": _("Every %(weekday)s at %(time)s"),
            "month": _("On day %(day)d of every month at %(time)s"),
        }[self.every]
        if self.day == 31:
            template = _("On the last day of every month at %(time)s")
        elif self.every == "hour" and self.at.endswith(":00"):
            template = _("Every hour, on the hour")
        return template % {
            "time": self.at,
            "minute": self.at[3:],
            "weekday": WEEKDAYS[(self.weekday or 1) - 1],
            "day": self.day or 1,
        }


def moment_in_words(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    parts = {"day": write_date(local, "full"), "time": f"{local:%H:%M}", "zone": zone.key}
    return _("%(day)s at %(time)s (%(zone)s)") % parts
