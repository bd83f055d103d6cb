"""The whole way from a file's bytes to its tables."""

import re
import unicodedata
from dataclasses import dataclass

from django.utils.translation import gettext as _

from copilot import conf
from copilot.attachments.spreadsheets.columns import Cells, Column, ways_shown
from copilot.attachments.spreadsheets.delimited import read_csv
from copilot.attachments.spreadsheets.layout import find_table
from copilot.attachments.spreadsheets.questions import Answers
from copilot.attachments.spreadsheets.sheets import (
    Sheet,
    too_many_cells,
    too_many_rows,
    unreadable,
)
from copilot.attachments.spreadsheets.values import as_text
from mcp_tools.sql.files import needs_quotes

ZIP_SIGNATURE = b"PK\x03\x04"
OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # of an .xls file, and of an .xlsx file with a password
MAX_NAME_BYTES = 40
MAX_HEADING_CHARS = 100


@dataclass
class Table:
    sheet: str
    columns: dict[str, Column]  # by their names in SQL
    row_count: int
    notes: list[str]


def read_tables(data: bytes, answers: Answers) -> list[Table]:
    """One for each sheet that has rows under its headings. The content decides the format."""
    # openpyxl brings NumPy with it, which would slow the start of every process.
    from openpyxl.utils import get_column_letter

    from copilot.attachments.spreadsheets.workbooks import read_workbook

    if data.startswith(OFFICE_SIGNATURE):
        message = _("This file has a password, or Excel's old format. Save it as XLSX or CSV.")
        raise unreadable(message)
    if data.startswith(ZIP_SIGNATURE):
        sheets, notes = read_workbook(data)
    else:
        sheets, notes = [read_csv(data, answers)], []
    found = [(sheet, *find_table(sheet, answers)) for sheet in sheets if sheet.rows]
    found = [(sheet, header, rows) for sheet, header, rows in found if rows]
    if not found:
        raise unreadable(_("The file has no rows under its headings."))
    if sum(len(rows) for _sheet, _header, rows in found) > conf.MAX_FILE_ROWS.get():
        raise too_many_rows()

    columns: list[tuple[Sheet, list[Cells]]] = []
    room = conf.MAX_FILE_CELLS.get()
    for sheet, header, rows in found:
        used = header.filled
        for row in rows:
            if not used.issuperset(range(len(row.cells))):
                used |= row.filled
        if (room := room - len(used) * len(rows)) < 0:
            raise too_many_cells()
        headings = {
            at: as_text(header.at(at))[:MAX_HEADING_CHARS] or f"column {get_column_letter(at + 1)}"
            for at in sorted(used)
        }
        columns.append((sheet, [Cells(sheet, text, rows, at) for at, text in headings.items()]))
    shown = ways_shown(each for _sheet, cells in columns for each in cells)
    tables = []
    for sheet, cells in columns:
        named: dict[str, Column] = {}
        for each in cells:
            named[unused_name(_column_name(each.heading), set(named))] = each.typed(answers, shown)
        tables.append(Table(sheet.title, named, len(cells[0].rows), sheet.notes))
    tables[0].notes[:0] = notes
    return tables


def identifier(text: str) -> str:
    """Words in lower case and without accents, joined by underscores. It may be empty."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", letters))
    name = "_".join(re.findall(r"[^\W_]+", plain.lower()))
    return name.encode()[:MAX_NAME_BYTES].decode(errors="ignore").rstrip("_")


def unused_name(wanted: str, taken: set[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name


def _column_name(heading: str) -> str:
    name = identifier(heading) or "column"
    if not name[0].isalpha():
        return f"column_{name}"
    return f"{name}_" if needs_quotes(name) else name
