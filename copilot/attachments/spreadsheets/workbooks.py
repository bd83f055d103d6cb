"""XLSX. A formula gives the value that was stored with it, and is never worked out."""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from copilot.attachments.spreadsheets.archives import survey
from copilot.attachments.spreadsheets.sheets import Budget, Sheet, Value, too_many_rows, unreadable
from mcp_tools.errors import Refusal

MAX_SHEETS = 20
MAX_ROW_NUMBERS = 2 * 1_048_576  # over all sheets; openpyxl makes up each row that a sheet skips
MAX_FORMAT_CHARS = 255  # as in Excel
SIGNIFICANT_DIGITS = 15  # what Excel shows of a float
_PADDED = re.compile(r"0(?:\\?[-. /]?0)+")  # the format of a code, such as 00000 or 00000-000


def read_workbook(data: bytes) -> tuple[list[Sheet], list[str]]:
    """Its visible sheets, and notes on the whole."""
    try:
        return _read(data)
    except (Refusal, MemoryError):
        raise
    except Exception:  # a damaged file can make openpyxl raise nearly anything
        raise unreadable() from None


def _read(data: bytes) -> tuple[list[Sheet], list[str]]:
    found, budget, sheets, notes = survey(data), Budget(), [], []
    if found.merges_rows:
        notes.append(_("A cell that is merged over several rows counts only in the first."))
    if found.hides_rows:
        notes.append(_("Rows that are hidden or filtered out were read too."))
    numbers = iter(range(MAX_ROW_NUMBERS))

    def lines(sheet: Any) -> Iterator[list[Value]]:
        sheet.reset_dimensions()  # some programs declare less than they write
        skipped = None
        for cells in sheet.iter_rows(max_col=found.width or 1):
            if next(numbers, None) is None:
                raise too_many_rows()
            line = [] if cells is skipped else [_value_of(cell, budget) for cell in cells]
            skipped = cells if all(value == "" for value in line) else skipped
            yield line

    book = load_workbook(found.needed_parts, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if len(visible) > MAX_SHEETS:
            message = _("The file has more than %(limit)d sheets.")
            raise Refusal("too_large", message % {"limit": MAX_SHEETS}, 413)
        if len(visible) < len(book.worksheets):
            notes.append(_("Hidden sheets were left out."))
        sheets = [Sheet(sheet.title[:100], budget.rows_of(lines(sheet))) for sheet in visible]
    return sheets, notes


def _value_of(cell: Any, budget: Budget) -> Value:
    match value := cell.value:
        case None:
            return ""
        case str():
            budget.add_text(value)
            # An escape can stand for a NUL or for half a character, which no database takes.
            return unescape(value).replace("\0", "").encode(errors="replace").decode()
        case bool() | datetime():
            return value
        case date():
            return datetime.combine(value, time())
        case time() | timedelta():
            return str(value)
    number = Decimal(f"{value:.{SIGNIFICANT_DIGITS}g}" if isinstance(value, float) else value)
    if not number.is_finite():
        return str(number)
    pattern = cell.number_format[:MAX_FORMAT_CHARS].split(";")[0]
    # 0.00 is an amount's format.
    if _PADDED.fullmatch(pattern) and not re.fullmatch(r"0+\.0+", pattern):
        return _as_shown(number, pattern.replace("\\", ""))
    return number


def _as_shown(number: Decimal, pattern: str) -> Value:
    digits = f"{number:f}".zfill(pattern.count("0"))
    if not digits.isdigit() or len(digits) > pattern.count("0"):
        return number
    remaining = iter(digits)
    return "".join(next(remaining) if mark == "0" else mark for mark in pattern)
