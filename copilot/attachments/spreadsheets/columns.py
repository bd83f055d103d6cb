"""Telling each column's type from its cells."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from copilot.attachments.spreadsheets.questions import Answers, question, quoted
from copilot.attachments.spreadsheets.sheets import Row, Sheet, Value
from copilot.attachments.spreadsheets.values import (
    Amount,
    amount_of,
    as_text,
    has_lost_digits,
    is_code,
    moment_of,
    places_of,
)
from mcp_tools.files import Cell, Kind

SAMPLE_VALUES = 200
# Each field of `Answers` that chooses a way of writing, with its reader and its ways.
_WAYS: dict[str, tuple[Callable[[Value, str], Any], tuple[str, str]]] = {
    "decimal_mark": (amount_of, (".", ",")),
    "date_order": (moment_of, ("dmy", "mdy")),
}
# A spreadsheet stores a date as the days since this one. These are the years 2000 to 2049.
_DAY_ZERO, _SERIALS = date(1899, 12, 30), range(36_526, 54_789)
_TRUTHS = {"true": "1", "false": "0"}


@dataclass
class Column:
    heading: str
    kind: Kind
    cells: list[Cell]
    places: int = 0


class Cells:
    """One column of a sheet, and the ways of writing that fit the most of its cells."""

    def __init__(self, sheet: Sheet, heading: str, rows: list[Row], index: int) -> None:
        self.sheet, self.heading, self.rows = sheet, heading, rows
        # As a key, True would be the number 1.
        cells = (row.at(index) for row in rows)
        self.cells: list[Value] = [
            as_text(cell) if isinstance(cell, bool) else cell for cell in cells
        ]
        self.counts = Counter(cell for cell in self.cells if cell != "")
        self.field, self.ways = "", list[str]()
        self.doubtful: Value | None = None  # a cell that the ways read differently
        if shortened := next(filter(has_lost_digits, self.counts), None):
            note = _(
                "In “%(column)s”, “%(text)s” in row %(row)d may have lost digits when the file was "
                "saved, so the column is text. Attach the XLSX file instead."
            )
            self._note(note, shortened)
        elif not any(map(is_code, self.counts)):
            self._find_ways()

    def _find_ways(self) -> None:
        sample = list(islice(self.counts, SAMPLE_VALUES))
        for field, (read, ways) in _WAYS.items():
            if not any(read(cell, way) for cell in sample for way in ways):
                continue
            fits, doubtful = Counter[str](), None
            for cell, count in self.counts.items():
                first, second = (read(cell, way) for way in ways)
                fits[ways[0]] += count * bool(first)
                fits[ways[1]] += count * bool(second)
                if first and second and first != second:
                    doubtful = doubtful or cell
            if 2 * (best := max(fits.values())) >= self.counts.total():
                self.field, self.ways = field, [way for way in ways if fits[way] == best]
                self.doubtful = doubtful
                return

    def typed(self, answers: Answers, shown: dict[str, set[str]]) -> Column:
        """`shown` has the ways of writing that the file's other columns leave no doubt about."""
        if not self.field:
            truths = {cell: _TRUTHS.get(as_text(cell).lower()) for cell in self.counts}
            is_boolean = truths and all(truths.values())
            return self._column("boolean", truths) if is_boolean else self._text()
        way, read = self._way(answers, shown[self.field]), _WAYS[self.field][0]
        values = {cell: read(cell, way) for cell in self.counts}
        odd = [cell for cell, value in values.items() if value is None]
        values = {cell: value for cell, value in values.items() if value}
        is_whole = self.field == "decimal_mark" and not any(
            amount.unit or places_of(amount.number) for amount in values.values()
        )
        if odd:
            # Whole numbers among words are codes, such as 1001 beside A-17.
            if is_whole or self._odd_cells(odd[0], answers) == "text":
                self._note(_("“%(column)s” is text, since row %(row)d holds “%(text)s”."), odd[0])
                return self._text()
            note = _("In “%(column)s”, cells such as “%(text)s” in row %(row)d were left empty.")
            self._note(note, odd[0])
        return self._numbers(values) if self.field == "decimal_mark" else self._moments(values)

    def _way(self, answers: Answers, shown: set[str]) -> str:
        if len(self.ways) == 1 or self.doubtful is None:
            return self.ways[0]
        if answer := getattr(answers, self.field):
            return str(answer)
        if len(shown) == 1:
            return min(shown)
        read = _WAYS[self.field][0]
        options = {way: _spelt_out(read(self.doubtful, way)) for way in self.ways}
        message = _("%(place)s has “%(text)s” under “%(column)s”. Is that %(first)s or %(second)s?")
        first, second = options.values()
        named = self._about(self.doubtful) | {"first": first, "second": second}
        raise question(message % named, self.field, options)

    def _odd_cells(self, cell: Value, answers: Answers) -> str:
        if answers.odd_cells:
            return answers.odd_cells
        message = _(
            "%(place)s has “%(text)s” under “%(column)s”, where the other rows have numbers or "
            "dates. What should be done with such cells?"
        )
        options = {"empty": _("Leave them empty"), "text": _("Read the column as text")}
        raise question(message % self._about(cell), "odd_cells", options)

    def _numbers(self, amounts: dict[Value, Amount]) -> Column:
        units = {amount.unit: cell for cell, amount in amounts.items()}
        if "%" not in units:
            units.pop("", None)
        if len(units) > 1:
            note = _("“%(column)s” is text, since its units differ: row %(row)d holds “%(text)s”.")
            self._note(note, list(units.values())[-1])
            return self._text()
        for cell in units.values():
            note = _("In “%(column)s”, “%(text)s” was read as %(number)s, and the rest alike.")
            self._note(note, cell, number=f"{amounts[cell].number:f}")
        if not units and all(int(amount.number) in _SERIALS for amount in amounts.values()):
            self._note_serials(*next(iter(amounts.items())))
        places = max(places_of(amount.number) for amount in amounts.values())
        # Programs write 1200.0 for a whole number in a column that has empty cells.
        if places == 1 and not any(amount.number % 1 for amount in amounts.values()):
            amounts = {cell: Amount(each.number.to_integral()) for cell, each in amounts.items()}
            places = 0
        # Adding zero makes 0 of -0.
        spelt = {cell: f"{amount.number + 0:f}" for cell, amount in amounts.items()}
        return self._column("decimal" if places else "integer", spelt, places)

    def _note_serials(self, cell: Value, amount: Amount) -> None:
        """Postcodes and salaries look the same, and are too usual to be asked about."""
        note = _(
            "“%(column)s” was read as numbers. If “%(text)s” means %(date)s, format the column as "
            "dates and attach the file again."
        )
        self._note(note, cell, date=_spelt_out(_DAY_ZERO + timedelta(int(amount.number))))

    def _moments(self, moments: dict[Value, datetime]) -> Column:
        if all(moment.time() == time() for moment in moments.values()):
            return self._column("date", {cell: str(at.date()) for cell, at in moments.items()})
        return self._column("datetime", {cell: str(at) for cell, at in moments.items()})

    def _text(self) -> Column:
        return Column(self.heading, "text", [as_text(cell) or None for cell in self.cells])

    def _column(self, kind: Kind, spelt: dict[Value, Any], places: int = 0) -> Column:
        return Column(self.heading, kind, list(map(spelt.get, self.cells)), places)

    def _about(self, cell: Value) -> dict[str, Any]:
        row = self.rows[self.cells.index(cell)].number
        text, column = quoted(as_text(cell)), quoted(self.heading)
        return {"place": self.sheet.place(row), "row": row, "text": text, "column": column}

    def _note(self, note: str, cell: Value, **more: str) -> None:
        self.sheet.notes.append(note % (self._about(cell) | more))


def ways_shown(columns: Iterable[Cells]) -> dict[str, set[str]]:
    shown: dict[str, set[str]] = {field: set() for field in _WAYS}
    for column in columns:
        if len(column.ways) == 1:
            shown[column.field].update(column.ways)
    return shown


def _spelt_out(value: Amount | date) -> str:
    """So that it can be read in one way only: 1234 or 1.2340, and 1 February 2026."""
    if isinstance(value, date):
        return date_format(value, pgettext("a date in Django's format characters", "j F Y"))
    places = places_of(value.number)
    return f"{value.number:.{places + (places == 3)}f}"
