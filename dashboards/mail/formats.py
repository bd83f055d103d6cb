"""A block's cells as text in the active language, by the rules of the page's `format.js`."""

import re
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from functools import cache, cached_property
from typing import Any

from babel import Locale, UnknownLocaleError, dates, numbers
from django.utils.dateparse import parse_duration
from django.utils.translation import get_language, to_locale
from django.utils.translation import gettext as _

from copilot.blocks.data import AMOUNTS
from copilot.blocks.run import Block
from mcp_tools.encoding import dumps_plain
from mcp_tools.metrics.arguments import OTHER
from mcp_tools.tables.scales import is_currency

Row = list[Any]

NOTHING = "\N{EN DASH}"
# Browsers round halves up, and a mail must show the same figure as its dashboard.
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_MOMENT = re.compile(r"(\d{4}-\d\d)(-\d\d)?(?:[T ](\d\d:\d\d:\d\d).*)?")


class Column:
    def __init__(self, block: Block, name: str) -> None:
        self.block, self.name, self.at = block, name, block["columns"].index(name)
        self.type: str = block["types"][self.at]
        self.hint: dict[str, Any] = block.get("hints", {}).get(name, {})
        self.heading: str = self.hint.get("heading") or humanize(name)
        self.cells = [row[self.at] for row in block["rows"] if row[self.at] is not None]
        self.is_number = self.type in AMOUNTS
        self.is_period = bool(self.hint.get("isPeriod"))
        is_group_number = self.hint.get("isGroup") and self.type == "integer"
        is_name = self.hint.get("isKey") or self.hint.get("labels") or is_group_number
        self.is_amount = self.is_number and not is_name and not self.is_period
        keyed = zip(block["rows"], block.get("keys", ()), strict=False)
        self._groups = {id(row): key for row, key in keyed} if self.hint.get("isGroup") else {}

    @cached_property
    def style(self) -> dict[str, Any]:
        block, values = self.block, value_names(self.block)
        types = {block["types"][block["columns"].index(name)] for name in values}
        # Beside a sum of money, a whole number is a count.
        is_count = self.type == "integer" and bool(types - {"integer"})
        is_value = self.hint.get("previousOf", self.name) in values and not is_count
        is_styled = is_value or self.name == block["map"].get("max")
        return {**(block["style"] if is_styled else {}), **self.hint.get("style", {})}

    def unit(self, row: Row | None = None) -> str:
        currency = self.hint.get("currencyColumn")
        if row and currency in self.block["columns"]:
            return str(row[self.block["columns"].index(currency)] or "")
        return str(self.style.get("unit") or "")

    def scale(self, row: Row) -> str:
        """It is equal for two figures that can be measured against each other."""
        if self.type == "duration" or self.style.get("format") == "percent":
            return f"{self.type == 'duration'}%"
        return self.unit(row)

    def identity(self, row: Row) -> str:
        """What tells its rows apart, where two of them may have one label."""
        group = self._groups.get(id(row))
        if group == OTHER:
            return OTHER
        return dumps_plain(group[self.at] if group and self.hint.get("hasKeys") else row[self.at])

    def number(self, row: Row) -> Decimal | None:
        return None if row[self.at] is None else self._as_number(row[self.at])

    def text(self, row: Row) -> str:
        if self._groups.get(id(row)) == OTHER:
            return _("Others")
        return self.write(row[self.at], row)

    def write(self, value: Any, row: Row | None = None, *, brief: bool = False) -> str:
        """The row gives an amount its currency. `brief` is for an axis: $1.2M."""
        if value is None:
            return NOTHING
        if self.type == "duration":
            return write_duration(self._as_number(value), most=2 if brief else 4)
        if self.is_amount:
            with localcontext(_ROUNDING):
                return self._amount(self._as_number(value), self.unit(row), brief)
        if label := self.hint.get("labels", {}).get(str(value)):
            return str(label)
        moment = moment_of(value) if self.is_period else None
        return self._period(moment) if moment else _plain(value)

    def _as_number(self, value: Any) -> Decimal:
        if self.type == "duration" and isinstance(value, str) and "P" in value:
            length = parse_duration(value)
            value = length.total_seconds() if length else 0
        return Decimal(str(value))

    @cached_property
    def _places(self) -> tuple[int, int]:
        """The least and the most decimal places."""
        is_decimal = self.type == "decimal"
        written = max((len(str(cell).partition(".")[2]) for cell in self.cells), default=0)
        # A long tail is what a division left, and not a field's precision.
        places = min(self.hint.get("places", written if is_decimal and written <= 6 else 2), 20)
        is_tiny = any(0 < abs(float(cell)) < 0.01 for cell in self.cells)
        least = max(places if is_decimal else 0, 2 if self.style.get("format") == "currency" else 0)
        return least, max(places, 6 if is_tiny else 2)

    def _amount(self, number: Decimal, unit: str, brief: bool) -> str:
        format, locale = self.style.get("format"), active_locale()
        if format == "percent":
            return _with_places(locale.percent_formats[None], number, 0, 1)
        suffix = unit if unit in ("", "%") else f"\N{NO-BREAK SPACE}{unit}"
        if (brief or format == "compact") and abs(number) >= 1000:
            options: dict[str, Any] = {"locale": locale, "fraction_digits": 2 if brief else 1}
            if is_currency(unit):
                return numbers.format_compact_currency(number, unit, **options)
            return numbers.format_compact_decimal(number, **options) + suffix
        least, most = {"integer": (0, 0), "compact": (0, 1)}.get(format or "", self._places)
        if is_currency(unit) and least <= 2 and format not in ("integer", "compact"):
            least = min(numbers.get_currency_precision(unit), most)
        least = 0 if brief else least
        if is_currency(unit):
            return _with_places(locale.currency_formats["standard"], number, least, most, unit)
        return _with_places(locale.decimal_formats[None], number, least, most) + suffix

    @cached_property
    def _skeleton(self) -> str:
        """How much of a date its cells need."""
        bucket = self.hint.get("bucket", "")
        moments = [moment for cell in self.cells if (moment := moment_of(cell))]
        if bucket == "hour" or any(each.time() != datetime.min.time() for each in moments):
            return "time"
        if bucket:
            return "month" if "month" in bucket or "fiscal" in bucket else "day"
        is_label = self.name == self.block["map"].get("label") and len(moments) > 2
        names_months = ("month" in self.name.lower() or is_label) and not self.hint.get("isGroup")
        are_firsts = names_months and all(each.day == 1 for each in moments)
        return "month" if are_firsts or all(len(str(c)) == 7 for c in self.cells) else "day"

    def _period(self, moment: datetime) -> str:
        start = write_date(moment)
        if self._skeleton == "month":
            start = dates.format_skeleton("yMMM", moment, locale=active_locale())
        elif self._skeleton == "time":
            start += f" {dates.format_time(moment.time(), 'short', locale=active_locale())}"
        template = {
            "year": "%(year)s",
            "quarter": _("Q%(quarter)s %(year)s"),
            "week": _("Week of %(start)s"),
            "fiscal_quarter": _("Quarter from %(start)s"),
            "fiscal_year": _("Year from %(start)s"),
        }.get(self.hint.get("bucket", ""), "%(start)s")
        return template % {"year": moment.year, "quarter": (moment.month + 2) // 3, "start": start}


def columns_of(block: Block) -> list[Column]:
    return [Column(block, name) for name in block["columns"]]


def value_names(block: Block) -> list[str]:
    value = block["map"].get("value") or []
    return [value] if isinstance(value, str) else list(value)


def humanize(name: str) -> str:
    words = re.sub("_+", " ", name).strip()
    return words[:1].upper() + words[1:]


def moment_of(value: Any) -> datetime | None:
    """The server has written the reader's own clock time, so the offset is left out."""
    if not (found := _MOMENT.fullmatch(str(value))):
        return None
    try:
        return datetime.fromisoformat(f"{found[1]}{found[2] or '-01'}T{found[3] or '00:00:00'}")
    except ValueError:
        return None


def write_date(day: date, length: str = "medium") -> str:
    return dates.format_date(day, length, locale=active_locale())


def write_number(number: Decimal | int, most: int = 20) -> str:
    with localcontext(_ROUNDING):
        return _with_places(active_locale().decimal_formats[None], Decimal(number), 0, most)


def write_percent(fraction: Decimal, most: int = 1) -> str:
    with localcontext(_ROUNDING):
        return _with_places(active_locale().percent_formats[None], fraction, 0, most)


def write_duration(length: Decimal, most: int = 4) -> str:
    """Such as "8 h 30 min". Days are used from 48 hours up."""
    size = abs(length) if abs(length) < 60 else Decimal(round(abs(length)))
    days = size // 86_400 if size >= 172_800 else Decimal(0)
    parts = {"d": days, "h": size // 3600 - days * 24, "min": size // 60 % 60, "s": size % 60}
    texts = [f"{write_number(n, 3)}\N{NO-BREAK SPACE}{unit}" for unit, n in parts.items() if n]
    return ("-" if length < 0 else "") + (" ".join(texts[:most]) or "0")


def active_locale() -> Locale:
    return _locale(get_language() or "en")


@cache
def _locale(language: str) -> Locale:
    try:
        return Locale.parse(to_locale(language))
    except (UnknownLocaleError, ValueError):
        return _locale(language.rpartition("-")[0] or "en")


def _with_places(pattern: Any, number: Decimal, least: int, most: int, currency: str = "") -> str:
    """Write a number in one of the locale's patterns, with other decimal places."""
    places = f".{'0' * least}{'#' * (most - least)}" if most else ""
    changed = re.sub(r"0(\.[0#]+)?", f"0{places}", pattern.pattern)
    locale = active_locale()
    return str(numbers.parse_pattern(changed).apply(number, locale, currency or None, False))


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return dumps_plain(value) if isinstance(value, dict) else str(value)
