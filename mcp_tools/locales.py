"""Numbers, dates and durations as people write them in the active language."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import formats, timezone
from django.utils.dateparse import iso8601_duration_re, parse_date, parse_datetime, parse_duration
from django.utils.translation import gettext as _

from mcp_tools.encoding import to_json

MAX_CHARS = 120
# Some spreadsheets take the full-width forms for the plain ones.
FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.IGNORECASE)
# Where the decimal mark is a comma, this is a thousand times more to a person than to a program.
_TWO_READINGS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_SECONDS_IN = {"d": 86_400, "h": 3600, "min": 60, "s": 1}
_WITH_UNIT = r"(\d[\d.,]*) ?(d|h|min|s) ?"


def read(kind: str, text: str, *, is_typed: bool) -> Any:
    """The JSON value that this text stands for. Raises a `ValidationError` if it is not just one.

    `is_typed` says that a person wrote it. Otherwise a program may have, whose notation holds too.
    """
    if kind not in _READERS:
        return text
    if len(text) > MAX_CHARS:
        raise ValidationError(_("This has more than %(limit)d characters.") % {"limit": MAX_CHARS})
    text = " ".join(text.replace("\N{MINUS SIGN}", "-").split())
    return _READERS[kind](text, is_typed) if text else None


def write(kind: str, value: Any) -> str:
    """A JSON value as text that a person can edit, and `read` takes back."""
    text = str(value)
    if kind in ("decimal", "float") and _PLAIN.fullmatch(text):
        return text.replace(".", formats.get_format("DECIMAL_SEPARATOR"))
    if kind == "duration" and iso8601_duration_re.match(text):
        return _in_units(parse_duration(text) or timedelta())
    if kind == "date" and (day := _iso(parse_date, text)):
        return str(formats.localize_input(day))
    if kind == "datetime" and (moment := _iso(parse_datetime, text)):
        return str(formats.localize_input(timezone.localtime(moment) if moment.tzinfo else moment))
    return text


def as_cell_text(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    is_risky = text.lstrip().startswith(FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_risky else text


def _decimal(text: str, is_typed: bool) -> str:
    mark = formats.get_format("DECIMAL_SEPARATOR")
    groups_by_point = formats.get_format("THOUSAND_SEPARATOR") == "."
    if mark == "," and _TWO_READINGS.fullmatch(text) and not (is_typed and groups_by_point):
        raise _ambiguous(text, text.replace(".", ""), text.replace(".", ","))
    group = "[. ]" if mark == "," else "[, ]"
    is_grouped = re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?", text)
    plain = (re.sub(group, "", text) if is_grouped else text).replace(mark, ".")
    if not _PLAIN.fullmatch(plain):
        raise _unreadable(text, write("decimal", "1234.5"))
    return plain


def _float(text: str, is_typed: bool) -> float:
    if (number := to_json(float(_decimal(text, is_typed)))) is None:
        raise _unreadable(text, write("decimal", "1234.5"))
    return float(number)


def _integer(text: str, is_typed: bool) -> int:
    # A program writes no point in a whole number, so "1.500" has only a person's reading.
    number = Decimal(_decimal(text, is_typed=True))
    # Nobody writes ten as "10,000", so those are thousands in another language's notation.
    if number != number.to_integral_value() or number.as_tuple().exponent == -3:
        raise ValidationError(_("“%(text)s” is not written as a whole number.") % {"text": text})
    return int(number)


def _date(text: str, is_typed: bool) -> str:
    day: date = _iso(parse_date, text) or _by_form(forms.DateField(), "date", text)
    return day.isoformat()


def _datetime(text: str, is_typed: bool) -> str:
    if _iso(parse_datetime, text) and not is_typed:
        return text
    moment: datetime = _by_form(forms.DateTimeField(), "datetime", text)
    return moment.isoformat()


def _by_form(field: forms.Field, kind: str, text: str) -> Any:
    try:
        found = field.clean(text)
    except ValidationError as error:
        if error.code != "invalid":
            raise  # a time that the clocks skip or repeat
        raise _unreadable(text, write(kind, "2026-03-31" + "T14:30" * (kind != "date"))) from None
    # Django's English puts the month first, and much of the English-speaking world does not.
    first = re.match(r"(\d\d?)\D+\d", text)
    if first and int(first[1]) == found.month != found.day <= 12:
        swapped = found.replace(month=found.day, day=found.month)
        raise _ambiguous(text, f"{found:%Y-%m-%d}", f"{swapped:%Y-%m-%d}")
    return found


def _duration(text: str, is_typed: bool) -> str:
    unsigned = text.removeprefix("-").lower()
    try:
        if re.fullmatch(f"({_WITH_UNIT})+", unsigned):
            parts = re.findall(_WITH_UNIT, unsigned)
            seconds = sum(_float(number, is_typed) * _SECONDS_IN[unit] for number, unit in parts)
            return str(to_json(timedelta(seconds=-seconds if text[0] == "-" else seconds)))
        # "8" has no unit, and "8:30" is hours to a person and minutes to Django.
        is_clear = unsigned.startswith("p") or text.count(":") == 2
        if is_clear and (duration := parse_duration(text)) is not None:
            return str(to_json(duration))
    except OverflowError:
        pass
    raise _unreadable(text, "8 h 30 min")


def _in_units(duration: timedelta) -> str:
    minutes, rest = divmod(abs(duration), timedelta(minutes=1))
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    seconds = write("decimal", f"{rest.total_seconds():f}".rstrip("0").rstrip("."))
    amounts = zip(map(str, (days, hours, minutes, seconds)), _SECONDS_IN, strict=True)
    text = " ".join(f"{amount} {unit}" for amount, unit in amounts if amount != "0") or "0 s"
    return f"-{text}" if duration < timedelta() else text


def _iso(parse: Callable[[str], Any], text: str) -> Any:
    try:
        return parse(text)
    except ValueError:  # it has the right shape, but is no day of the calendar
        return None


def _ambiguous(text: str, one: str, other: str) -> ValidationError:
    message = _("“%(text)s” can be read in two ways. Write %(one)s or %(other)s.")
    return ValidationError(message % {"text": text, "one": one, "other": other})


def _unreadable(text: str, example: str) -> ValidationError:
    message = _("“%(text)s” cannot be read. Write it like this: %(example)s.")
    return ValidationError(message % {"text": text, "example": example})


_READERS: dict[str, Callable[[str, bool], Any]] = {
    "integer": _integer,
    "decimal": _decimal,
    "float": _float,
    "date": _date,
    "datetime": _datetime,
    "duration": _duration,
}
