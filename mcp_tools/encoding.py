"""The one way in which values become JSON, whatever the host's DRF settings say."""

import dataclasses
import json
import math
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

from django.db.models import Model
from django.utils import timezone
from django.utils.duration import duration_iso_string
from django.utils.functional import Promise
from pydantic import BaseModel

# JavaScript rounds integers from here on.
MAX_SAFE_INTEGER = 2**53


_PLAIN = {str, bool, type(None)}


def to_json(value: Any) -> Any:
    """Return the value as plain JSON types, losing no digit."""
    # Most values are of these exact types, and the match below is slow.
    kind = type(value)
    if kind in _PLAIN or (kind is int and -MAX_SAFE_INTEGER < value < MAX_SAFE_INTEGER):
        return value
    if kind is dict:
        return {str(key): to_json(item) for key, item in value.items()}
    match value:
        case Enum():
            return to_json(value.value)
        case Decimal():
            return format(value, "f") if value.is_finite() else None
        case str():
            return value
        case int():
            return value if abs(value) < MAX_SAFE_INTEGER else str(value)
        case float():
            return value if math.isfinite(value) else None
        case datetime():
            return (timezone.localtime(value) if timezone.is_aware(value) else value).isoformat()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return duration_iso_string(value)
        case Mapping():
            return {str(key): to_json(item) for key, item in value.items()}
        case Model():
            # Not `str(value)`, which may hold a masked field.
            return to_json(value.pk)
        case BaseModel():
            return to_json(value.model_dump())
        case bytes() | memoryview():
            return bytes(value).hex()
        case Iterable() if not isinstance(value, Promise):
            return [to_json(item) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return to_json(dataclasses.asdict(value))
    return str(value)


_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def dumps(value: Any) -> str:
    return dumps_plain(to_json(value))


def dumps_plain(value: Any) -> str:
    """Encode a value that has been through `to_json` already."""
    # Half a surrogate pair can be written in JSON but not in UTF-8, so it stays an escape.
    return _compact.encode(value).encode(errors="backslashreplace").decode()


def is_storable(value: Any) -> bool:
    """False if some text in this JSON value holds what a database refuses to store."""
    match value:
        case str():
            return "\0" not in value and value.encode(errors="replace").decode() == value
        case dict():
            return all(map(is_storable, [*value, *value.values()]))
        case list():
            return all(map(is_storable, value))
    return True
