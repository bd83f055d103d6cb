"""This app's settings: Django's first, then the environment, then the default."""

import os

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

DEFAULTS = {
    "COPILOT_LEDGER_RETENTION_DAYS": 0,
    "COPILOT_JOB_TIME_LIMIT_S": 240,
}


def get(name: str) -> int:
    value = getattr(settings, name, None)
    if value is None:
        value = os.environ.get(name, "").strip() or DEFAULTS[name]
    if not str(value).strip().isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, 0 or more, not {value!r}.")
    return int(value)
