"""Periods by name. The model writes 'last month', and the server does the calendar's arithmetic."""

import calendar
import re
from datetime import date, timedelta

from copilot.compact.words import NUMBER_WORDS, fold

MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905
_MESES = """janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro
    dezembro""".split()  # noqa: SIM905
_UNIT = "(day|week|month|quarter|year)"
_MONTH = f"({'|'.join(MONTHS)})"
_YEAR = r"((?:19|20)\d\d)"

# Every period's one name.
PATTERN = (
    rf"today|yesterday|tomorrow|(this|last|next) {_UNIT}|(last|next) [0-9]{{1,3}} {_UNIT}s"
    rf"|{_MONTH}( [0-9]{{4}})?|q[1-4]( [0-9]{{4}})?|[0-9]{{4}}(-[0-9]{{2}}(-[0-9]{{2}})?)?"
)

# Other ways to say the same, applied in order.
_REWORDINGS = [
    *((rf"\b{word}\b", str(number)) for word, number in NUMBER_WORDS.items()),
    *((rf"\b{mes}\b", month) for mes, month in zip(_MESES, MONTHS, strict=True)),
    *((rf"\b{month[:3]}\b\.?(?= \d)", month) for month in MONTHS),
    *{
        r"\bhoje\b": "today",
        r"\bontem\b": "yesterday",
        r"\bamanha\b": "tomorrow",
        r"\bdia(s?)\b": r"day\1",
        r"\bsemana(s?)\b": r"week\1",
        r"\bmes(?:e(s))?\b": r"month\1",
        r"\btrimestre(s?)\b": r"quarter\1",
        r"\bano(s?)\b": r"year\1",
        rf"\b{_UNIT} passad[oa]\b": r"last \1",
        rf"\b{_UNIT} que vem\b": r"next \1",
        r"\b(?:[nd]?es[ts][ea]|current)\b": "this",
        r"\b(?:ultim[oa]s?|past|previous)\b": "last",
        r"\b(?:proxim[oa]s?|coming)\b": "next",
        r"\b(?:year to date|ytd)\b": "this year",
        rf"\b{_MONTH},? (?:of|de) (?=\d{{4}})": r"\1 ",
        rf"\b(\d\d?)(?:st|nd|rd|th)? (?:of |de )?{_MONTH},? {_YEAR}": r"\3-\2-\1",
        rf"\b{_MONTH} (\d\d?)(?:st|nd|rd|th)?,? {_YEAR}": r"\3-\1-\2",
        r"(?<!in )(?<!of )(?<!since )(?<!em )\bmay\b(?![ -]\d)": "",
    }.items(),
    *((rf"(?<=\d-){month}(?=-\d)", f"{number:02}") for number, month in enumerate(MONTHS, 1)),
    (r"(?<=\d{4}-\d\d-)(\d)\b", r"0\1"),
]


def periods_in(text: str, today: date) -> list[str]:
    text = fold(text)
    for pattern, replacement in _REWORDINGS:
        text = re.sub(pattern, replacement, text)
    names = (match[0] for match in re.finditer(rf"(?<![\w$.,-])(?:{PATTERN})(?![\w-])", text))
    return [name for name in dict.fromkeys(names) if bounds(name, today)]


def bounds(name: str, today: date) -> tuple[date, date] | None:
    """A period's first and last day."""
    try:
        return _bounds(name.lower().strip(), today)
    except (ValueError, OverflowError):  # the 30th of February
        return None


def _bounds(name: str, today: date) -> tuple[date, date] | None:
    days = {"yesterday": "last day", "today": "this day", "tomorrow": "next day"}
    if match := re.fullmatch(f"(this|last|next) {_UNIT}", days.get(name, name)):
        offset = {"last": -1, "this": 0, "next": 1}[match[1]]
        return _whole(shift(start_of(today, match[2]), offset, match[2]), match[2])
    if match := re.fullmatch(rf"(last|next) (\d+) {_UNIT}s", name):
        other = shift(today, int(match[2]) * (1 if match[1] == "next" else -1), match[3])
        return min(today, other), max(today, other)
    if match := re.fullmatch(f"{_MONTH}(?: {_YEAR})?", name):
        return _whole(date(int(match[2] or today.year), MONTHS.index(match[1]) + 1, 1), "month")
    if match := re.fullmatch(f"q([1-4])(?: {_YEAR})?", name):
        return _whole(date(int(match[2] or today.year), int(match[1]) * 3 - 2, 1), "quarter")
    if match := re.fullmatch(rf"{_YEAR}(?:-(\d\d)(?:-(\d\d))?)?", name):
        unit = "day" if match[3] else "month" if match[2] else "year"
        return _whole(date(int(match[1]), int(match[2] or 1), int(match[3] or 1)), unit)
    return None


def start_of(day: date, unit: str) -> date:
    return {
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "quarter": date(day.year, day.month - (day.month - 1) % 3, 1),
        "year": date(day.year, 1, 1),
    }[unit]


def shift(day: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return day + timedelta(days=count * (7 if unit == "week" else 1))
    months = count * {"month": 1, "quarter": 3, "year": 12}[unit]
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _whole(start: date, unit: str) -> tuple[date, date]:
    return start, shift(start, 1, unit) - timedelta(days=1)
