"""An export as an XLSX file, with numbers and dates that a spreadsheet can calculate with."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import IO, Any

from django.utils.dateparse import parse_duration
from django.utils.translation import gettext as _
from xlsxwriter import Workbook

from copilot.blocks.data import Data
from mcp_tools.encoding import dumps_plain
from mcp_tools.errors import Refusal
from mcp_tools.tables.types import NUMBERS

# What a sheet can hold.
MAX_ROWS = 1_048_575  # under the headings
MAX_CELL_CHARS = 32_767
MAX_DIGITS = 15
FIRST_DAY = (1900, 3, 1)  # spreadsheets disagree about the days before it

TEXT_FORMAT = "@"  # so that a code keeps its zeros when it is edited, too
MIN_WIDTH, MAX_WIDTH = 12, 50


def write_workbook(file: IO[bytes], columns: list[str], parts: Iterable[Data]) -> None:
    with Workbook(file, {"constant_memory": True}) as book:
        sheet, number = book.add_worksheet(), 0
        style = cache(lambda pattern: book.add_format({"num_format": pattern}))
        bold, widths = book.add_format({"bold": True}), list(map(len, columns))
        for at, heading in enumerate(columns):
            sheet.write_string(0, at, heading, bold)
        sheet.freeze_panes(1, 0)
        for part in parts:
            for row in part.rows:
                number += 1
                for at, (value, kind) in enumerate(zip(row, part.types, strict=True)):
                    if value is None:
                        continue
                    cell, pattern = _typed(value, kind)
                    widths[at] = max(widths[at], len(str(cell)))
                    # `write` would take some texts for formulas or links.
                    write = sheet.write_string if isinstance(cell, str) else sheet.write
                    write(number, at, cell, style(pattern))
        for at, width in enumerate(widths):
            sheet.set_column(at, at, min(max(width + 2, MIN_WIDTH), MAX_WIDTH))


def _typed(value: Any, kind: str) -> tuple[Any, str]:
    """A cell and its format. A value that a spreadsheet would alter stays text."""
    if isinstance(value, bool):
        return value, "General"
    text = value if isinstance(value, str) else dumps_plain(value)
    with suppress(ArithmeticError, ValueError):
        if kind in NUMBERS and (number := Decimal(text)).is_finite():
            places = max(-int(number.as_tuple().exponent), 0)
            # The last digits of a quotient matter to nobody, but those of a key or of cents do.
            is_exact = Decimal(f"{number:.{MAX_DIGITS}g}") == number
            if kind == "float" or (number.adjusted() + 3 < MAX_DIGITS and not is_exact):
                return float(number), "General"
            if is_exact and number.adjusted() < MAX_DIGITS:
                return float(number), f"0.{'0' * min(places, MAX_DIGITS)}".rstrip(".")
        elif kind in ("date", "datetime"):
            # It is in the viewer's time zone already, and a spreadsheet knows no zones.
            moment = datetime.fromisoformat(text).replace(tzinfo=None)
            if moment.timetuple()[:3] >= FIRST_DAY:
                return moment, "yyyy-mm-dd" if kind == "date" else "yyyy-mm-dd hh:mm:ss"
        elif kind == "duration":
            length = parse_duration(text)
            if length is not None and length >= timedelta(0):  # Excel shows no negative time
                return length / timedelta(days=1), "[h]:mm:ss"
    if len(text) > MAX_CELL_CHARS:
        message = _("A value is longer than a spreadsheet's cell can be. Export as CSV instead.")
        raise Refusal("result_too_large", message)
    return text, TEXT_FORMAT
