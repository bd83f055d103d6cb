"""A file's cells before anything is made of them, and the limits on them."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from django.utils.translation import gettext as _

from copilot import conf
from mcp_tools.errors import Refusal
from mcp_tools.setting import Setting

MAX_COLUMNS = 200
MAX_CELL_CHARS = 32_767  # as in Excel
HEADROOM = 100  # rows beyond the limit, for titles, headings and totals

# An empty cell is "". Only a workbook's cells are anything but text.
Value = str | Decimal | datetime | bool


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[Value]  # up to the last one that is not empty

    @property
    def filled(self) -> set[int]:
        return {index for index, cell in enumerate(self.cells) if cell != ""}

    def at(self, index: int) -> Value:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass
class Sheet:
    title: str  # empty for a CSV file
    rows: list[Row]  # those that are not empty
    notes: list[str] = field(default_factory=list)  # for the user, on what was left out or changed

    def place(self, row: int) -> str:
        if self.title:
            return _("Sheet “%(sheet)s”, row %(row)d") % {"sheet": self.title, "row": row}
        return _("Row %(row)d") % {"row": row}


@dataclass
class Budget:
    """Counts over all of a file's sheets, so that reading stops as soon as it is too large."""

    rows: int = 0
    cells: int = 0
    chars: int = 0
    max_rows: int = field(default_factory=conf.MAX_FILE_ROWS.get)
    max_cells: int = field(default_factory=conf.MAX_FILE_CELLS.get)
    max_chars: int = field(default_factory=conf.MAX_FILE_UNPACKED_BYTES.get)

    def add_row(self, width: int) -> None:
        self.rows += 1
        self.cells += width
        if width > MAX_COLUMNS:
            raise too_wide()
        if self.rows > self.max_rows + HEADROOM:
            raise too_many_rows()
        if self.cells > self.max_cells:
            raise too_many_cells()

    def add_text(self, text: str) -> None:
        """A workbook stores a text once, however many of its cells show it."""
        _require_fit(text)
        self.chars += len(text)
        if self.chars > self.max_chars:
            raise too_much_text()

    def rows_of(self, lines: Iterable[Iterable[Value]]) -> list[Row]:
        rows = []
        for number, line in enumerate(lines, 1):
            cells = [_tidy(cell) if isinstance(cell, str) else cell for cell in line]
            while cells and cells[-1] == "":
                cells.pop()
            if cells:
                self.add_row(len(cells))
                rows.append(Row(number, cells))
        return rows


def _require_fit(text: str) -> None:
    if len(text) > MAX_CELL_CHARS:
        message = _("A cell of the file has more than %(limit)d characters.")
        raise Refusal("too_large", message % {"limit": MAX_CELL_CHARS}, 413)


def _tidy(text: str) -> str:
    _require_fit(text)
    text = text.strip()
    if text.startswith('="') and text.endswith('"'):  # how exports keep a code's zeros
        text = text[2:-1]
    if text.isascii() and "\r" not in text:
        return text
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\xa0", " "))


def unreadable(message: str = "") -> Refusal:
    message = message or _("This is not a readable spreadsheet. Save it as CSV or XLSX.")
    return Refusal("unreadable_file", message)


def too_wide() -> Refusal:
    message = _("The file has more than %(limit)d columns.")
    return Refusal("too_large", message % {"limit": MAX_COLUMNS}, 413)


def too_many_rows() -> Refusal:
    return _past(conf.MAX_FILE_ROWS, _("The file has more than %(limit)d rows (%(setting)s)."))


def too_many_cells() -> Refusal:
    return _past(conf.MAX_FILE_CELLS, _("The file has more than %(limit)d cells (%(setting)s)."))


def too_much_text() -> Refusal:
    message = _("The file unpacks to more than %(limit)d bytes (%(setting)s).")
    return _past(conf.MAX_FILE_UNPACKED_BYTES, message)


def _past(limit: Setting[int], message: str) -> Refusal:
    return Refusal("too_large", message % {"limit": limit.get(), "setting": limit.name}, 413)
