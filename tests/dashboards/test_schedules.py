from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from dashboards.subscriptions.schedules import Schedule


@pytest.fixture(autouse=True)
def _tools_run_on_other_threads():
    """These need no database."""


@pytest.mark.parametrize(
    ("schedule", "zone", "times"),
    [
        # New York's clocks go forward on 8 March 2026, and back on 1 November.
        ({"every": "day"}, "America/New_York", "03-07T00:00 03-07T13:00 03-08T12:00 03-09T12:00"),
        ({"every": "day"}, "America/New_York", "10-31T00:00 10-31T12:00 11-01T13:00"),
        ({"every": "day", "at": "2:30"}, "America/New_York", "03-08T00:00 03-08T07:30 03-09T06:30"),
        ({"every": "day", "at": "1:30"}, "America/New_York", "11-01T00:00 11-01T05:30 11-02T06:30"),
        ({"every": "hour"}, "America/New_York", "11-01T04:10 11-01T05:00 11-01T06:00 11-01T07:00"),
        ({"every": "hour", "at": "00:15"}, "Asia/Kolkata", "01-01T00:00 01-01T00:45 01-01T01:45"),
        ({"every": "week", "weekday": 7}, "Asia/Tokyo", "01-01T00:00 01-03T23:00 01-10T23:00"),
        ({"every": "month", "day": 31}, "UTC", "01-31T08:00 02-28T08:00 03-31T08:00 04-30T08:00"),
        ({"every": "month"}, "UTC", "01-01T07:59 01-01T08:00 02-01T08:00"),
    ],
)
def test_each_due_time_follows_the_one_before(schedule, zone, times):
    moments = [datetime.fromisoformat(f"2026-{time}Z") for time in times.split()]
    found = [Schedule(**schedule).next_after(moment, ZoneInfo(zone)) for moment in moments]
    assert found[:-1] == moments[1:]


@pytest.mark.parametrize(
    ("schedule", "following"),
    [
        ({"every": "hour", "at": "0:30"}, "11-01T02:30"),
        ({"every": "day", "at": "6:30"}, "11-02T01:30"),
    ],
)
def test_without_use_tz_a_repeated_hour_is_not_due_again_and_again(settings, schedule, following):
    settings.USE_TZ, settings.TIME_ZONE = False, "America/New_York"
    first_half_past_one = datetime.fromisoformat("2026-11-01T05:30:05Z")
    found = Schedule(**schedule).next_after(first_half_past_one, ZoneInfo("UTC"))
    assert found == datetime.fromisoformat(f"2026-{following}")


@pytest.mark.parametrize(
    "parts", [{"at": "24:00"}, {"at": "8"}, {"weekday": 3}, {"every": "month", "day": 32}]
)
def test_a_schedule_that_is_unclear_is_refused(parts):
    with pytest.raises(ValidationError):
        Schedule(**{"every": "day", **parts})
