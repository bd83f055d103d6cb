"""Reading one cell as a number or a date, in one of the ways in which people write them."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from django.utils import dates, timezone, translation

from copilot.attachments.spreadsheets.sheets import Value

MAX_DIGITS = 15  # before the mark; a longer number is a code, and no float holds it
MAX_PLACES = 20
MAX_CHARS = 60
FIRST_YEAR = 1969  # of the hundred that a year of two digits may mean, as in POSIX

_SYMBOL = r"[A-Z]{0,2}[$£¥\u20a0-\u20c0]"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_SYMBOL}|[A-Z]{{3}} )? ?(?P<inner>-?)"
    r"(?P<digits>[\d.,](?:[\d.,' ]*\d)?)(?P<exponent>[eE](?:-\d\d?|\+0?[0-8]))?"
    rf" ?(?P<after>{_SYMBOL}|%|[A-Z]{{3}})?(?P<trailing>-?)",
    re.ASCII,
)
_PLAIN_FORMS = str.maketrans("\u2212\u2013\u2019", "--'")
# Excel saves a barcode to CSV as it shows it: 7.89123E+12.
_SHORTENED = re.compile(r"\d(?:[.,]\d+)?E\+(?:09|[1-9]\d)")
_DIGITS = {
    # In India the groups before the last have two digits.
    mark: re.compile(
        rf"(0?|[1-9]\d*|[1-9]\d{{0,2}}([{group}' ])(?:(?:\d{{3}}\2)*|(?:\d\d\2)*)\d{{3}})"
        rf"(?:[{mark}](\d+))?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,9})(?:([.,])\d{1,9})?", re.ASCII)
_CODE = re.compile(rf"0\d+|\+\d{{7,}}|\d{{{MAX_DIGITS + 1},}}", re.ASCII)

_CLOCK = r"(?:,? (\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_CLOCK}")
# With short parts and no slash it would be a version, such as 1.2.10.
_YEAR_LAST = re.compile(
    rf"(?=\d+/|\d\d.\d\d.|\d+.\d+.\d{{4}})(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_CLOCK}"
)
_DAY_NAME = re.compile(
    rf"(\d\d?)\.?(?: de)?[- /]([^\W\d]+)\.?(?: de|,)?[- /](\d{{4}}|\d\d){_CLOCK}"
)
_NAME_DAY = re.compile(rf"([^\W\d]+)\.? (\d\d?),? (\d{{4}}){_CLOCK}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")


class Amount(NamedTuple):
    number: Decimal
    unit: str = ""  # a currency, or %


def is_code(cell: Value) -> bool:
    """Digits that would lose something as a number: 00123, or +5511999990000."""
    return isinstance(cell, str) and bool(_CODE.fullmatch(cell))


def has_lost_digits(cell: Value) -> bool:
    return isinstance(cell, str) and bool(_SHORTENED.fullmatch(cell))


def amount_of(cell: Value, mark: str) -> Amount | None:
    if isinstance(cell, str) and (plain := _PLAIN.fullmatch(cell)) and plain[1] in (None, mark):
        return Amount(Decimal(cell.replace(",", ".")))  # by far the most usual, so it is quick
    amount = Amount(cell) if isinstance(cell, Decimal) else None
    if isinstance(cell, str) and len(cell) <= MAX_CHARS:
        amount = _written_amount(normalize("NFKC", cell).translate(_PLAIN_FORMS), mark)
    if amount is None or amount.number.adjusted() >= MAX_DIGITS:
        return None
    if places_of(amount.number) > MAX_PLACES:  # such as a float's error around zero
        return amount._replace(number=Decimal(f"{amount.number:.{MAX_PLACES}f}").normalize())
    return amount


def places_of(number: Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0)


def _written_amount(text: str, mark: str) -> Amount | None:
    in_brackets = text.startswith("(") and text.endswith(")")  # an accountant's minus
    parts = _AMOUNT.fullmatch(text[1:-1] if in_brackets else text)
    if not (parts and (digits := _DIGITS[mark].fullmatch(parts["digits"]))):
        return None
    signs = "-" * in_brackets + parts["sign"] + parts["inner"] + parts["trailing"]
    unit, fraction = (parts["before"] or parts["after"] or "").strip(), digits[3] or ""
    # Three letters are a currency only beside cents. Otherwise it is a code, such as INV 100.
    if (
        len(signs) > 1
        or (parts["before"] and parts["after"])
        or (unit.isalpha() and len(fraction) != 2)
    ):
        return None
    whole = digits[1].replace(digits[2], "") if digits[2] else digits[1]
    number = Decimal(f"{signs}{whole or 0}.{fraction}{parts['exponent'] or ''}")
    return Amount(number.scaleb(-2) if unit == "%" else number, unit)


def moment_of(cell: Value, order: str) -> datetime | None:
    """On the user's clock. `order` is dmy or mdy."""
    if not isinstance(cell, str):
        return _to_the_second(cell) if isinstance(cell, datetime) else None
    with suppress(KeyError, OverflowError, ValueError):
        return _written_moment(cell, order) if len(cell) <= MAX_CHARS else None
    return None


def _written_moment(cell: str, order: str) -> datetime | None:
    text = " ".join(cell.lower().split())
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day, *clock = found.groups()
    elif _ISO.match(cell):
        moment = datetime.fromisoformat(cell)
        return timezone.make_naive(moment) if moment.tzinfo else moment
    elif found := _YEAR_LAST.fullmatch(text):
        day, month, year, *clock = found.groups()
        if order == "mdy" and "." not in text:  # with dots the day always comes first
            day, month = month, day
    elif found := _DAY_NAME.fullmatch(text):
        day, month, year, *clock = found.groups()
    elif found := _NAME_DAY.fullmatch(text):
        month, day, year, *clock = found.groups()
    else:
        return None
    hour, minute, second = (int(part or 0) for part in clock[:3])
    if clock[3]:
        hour = hour % 12 + 12 * (clock[3] == "pm")
    return datetime.fromordinal(1).replace(
        int(year) if len(year) == 4 else FIRST_YEAR + (int(year) - FIRST_YEAR) % 100,
        int(month) if month.isdigit() else _months(translation.get_language())[month],
        *(int(day), hour, minute, second),
    )


def _to_the_second(moment: datetime) -> datetime:
    """A workbook holds a time as a fraction of a day, which can be a little off."""
    rounding = timedelta(milliseconds=500 * (moment.year < datetime.max.year))  # noqa: DTZ901
    return (moment + rounding).replace(microsecond=0)


@cache
def _months(language: str | None) -> dict[str, int]:
    """By their long and short names, in English and in the user's language."""
    names: dict[str, int] = {}
    for each in (None, language):
        with translation.override(each):
            for listed in (dates.MONTHS, dates.MONTHS_3, dates.MONTHS_AP):
                names |= {str(name).lower().rstrip("."): at for at, name in listed.items()}
    return names


def as_text(cell: Value) -> str:
    if isinstance(cell, datetime):
        return str(cell.date() if cell.time() == time() else _to_the_second(cell))
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    return str(cell).upper() if isinstance(cell, bool) else cell
