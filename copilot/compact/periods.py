"""Periods by name. The model writes 'last month', and the server does the calendar's arithmetic."""

import re
from datetime import date

from copilot.compact.words import NUMBER_WORDS, fold
from mcp_tools.periods import DAY, Calendar

MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905
_MESES = """janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro
    dezembro""".split()  # noqa: SIM905
_DAYS = {"day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}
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


def periods_in(text: str) -> list[str]:
    text = fold(text)
    for pattern, replacement in _REWORDINGS:
        text = re.sub(pattern, replacement, text)
    names = (match[0] for match in re.finditer(rf"(?<![\w$.,-])(?:{PATTERN})(?![\w-])", text))
    return [name for name in dict.fromkeys(names) if parameters_for(name) or _fixed(name, 2000)]


def parameters_for(name: str) -> tuple[str, str] | None:
    """The `Calendar`'s names for a relative period's first day, and for the day after its last."""
    if re.fullmatch(f"today|yesterday|tomorrow|(this|last|next) (?!day){_UNIT}", name):
        period = name.replace(" ", "_")
    elif match := re.fullmatch(rf"(last|next) ([1-9]\d{{0,2}}) {_UNIT}s", name):
        days = min(int(match[2]) * _DAYS[match[3]], 9000)
        if match[1] == "next":
            return "today", f"days_ahead_{days + 1}"
        period = f"last_{match[2]}_months" if match[3] == "month" else f"last_{days}_days"
    else:
        return None
    return f"{period}_start", f"{period}_after"


def bounds(name: str, calendar: Calendar) -> tuple[date, date] | None:
    """A period's first day, and the day after its last."""
    if names := parameters_for(name):
        start, after = map(calendar.day, names)
        return (start, after) if start and after else None
    return _fixed(name.lower().strip(), calendar.today.year)


def _fixed(name: str, this_year: int) -> tuple[date, date] | None:
    try:
        if match := re.fullmatch(f"{_MONTH}(?: {_YEAR})?", name):
            return _months(int(match[2] or this_year), MONTHS.index(match[1]) + 1, 1)
        if match := re.fullmatch(f"q([1-4])(?: {_YEAR})?", name):
            return _months(int(match[2] or this_year), int(match[1]) * 3 - 2, 3)
        if match := re.fullmatch(rf"{_YEAR}(?:-(\d\d))?", name):
            return _months(int(match[1]), int(match[2] or 1), 1 if match[2] else 12)
        if re.fullmatch(rf"{_YEAR}-\d\d-\d\d", name):
            return (day := date.fromisoformat(name)), day + DAY
    except ValueError:  # the 30th of February
        pass
    return None


def _months(year: int, first: int, count: int) -> tuple[date, date]:
    years, month = divmod(first - 1 + count, 12)
    return date(year, first, 1), date(year + years, month + 1, 1)
