"""A look through a workbook's XML before openpyxl gets it, which would load any amount."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from typing import IO, Any
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.utils.translation import gettext as _
from openpyxl.utils import column_index_from_string

from copilot import conf
from copilot.attachments.spreadsheets.sheets import (
    Budget,
    too_many_cells,
    too_much_text,
    unreadable,
)
from mcp_tools.errors import Refusal

MAX_PARTS = 2000
MAX_LISTED_SHEETS = 100  # openpyxl opens each, hidden or not, and all may name one long part
# Of the elements that openpyxl holds at once: one row's, one text's, or all those of the styles.
MAX_HELD_ELEMENTS = 300_000
ELEMENTS_PER_CELL = 4
CHUNK_BYTES = 64 * 1024
_TRUE = ("1", "true")
_UNNEEDED = re.compile(r"/(calcChain\.xml|pivotCache/|externalLinks/|media/|embeddings/)")
_DOWNWARDS = re.compile(r"[A-Z]+(\d+):[A-Z]+(?!\1$)")


@dataclass
class Survey:
    needed_parts: BytesIO = field(default_factory=BytesIO)  # as an archive
    width: int = 0  # up to the last column that has a value in any sheet
    merges_rows: bool = False
    hides_rows: bool = False
    is_stale: bool = False  # the program that wrote it asks for the formulas to be worked out
    formulas: Counter[str] = field(default_factory=Counter)  # by what they have stored
    first_unstored: str = ""  # the address of a formula without a value


def survey(data: bytes) -> Survey:
    with ZipFile(BytesIO(data)) as archive:
        parts = archive.infolist()
        # These are all that the format allows. Python unpacks the others with no limit.
        if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
            raise unreadable()
        # A part gives no more bytes than it declares.
        if sum(part.file_size for part in parts) > conf.MAX_FILE_UNPACKED_BYTES.get():
            raise too_much_text()
        if len(parts) > MAX_PARTS:
            raise _too_intricate()
        scanner = _Scanner()
        # Parts that are never needed can be as long as the sheets. They are left out of the copy,
        # so that nothing is loaded which has not been looked through.
        with ZipFile(kept := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as copy:
            for part in parts:
                if _UNNEEDED.search(part.filename):
                    continue
                with archive.open(part) as content, copy.open(part.filename, "w") as target:
                    scanner.scan(content, target)
    found = scanner.found
    found.needed_parts = kept
    # Some programs store 0 for a formula that they cannot work out.
    if found.first_unstored or (found.is_stale and set(found.formulas) == {"zero"}):
        message = _(
            "The file has formulas without stored values%(where)s. "
            "Open it in a spreadsheet program, save it, and attach it again."
        )
        where = f" ({found.first_unstored})" if found.first_unstored else ""
        raise unreadable(message % {"where": where})
    return found


class _Scanner:
    def __init__(self) -> None:
        self.found, self._budget = Survey(), Budget()
        self._room = ELEMENTS_PER_CELL * self._budget.max_cells
        self._sheets = self._held = self._held_by_row = self._column = self._row_width = 0
        self._in_row = self._is_hidden = self._has_formula = False
        self._cell: dict[str, str] = {}
        self._tag = self._value = ""

    def scan(self, content: IO[bytes], copy: IO[bytes]) -> None:
        """A part's name says nothing for sure, so each is copied for as long as it is XML."""
        parser = expat.ParserCreate()
        parser.StartDoctypeDeclHandler = self._refuse_entities
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.buffer_text = True
        self._in_row = False
        with suppress(expat.ExpatError):
            while chunk := content.read(CHUNK_BYTES):
                parser.Parse(chunk)
                if content.tell() - parser.CurrentByteIndex > 16 * CHUNK_BYTES:
                    raise _too_intricate()  # one tag, which would be parsed anew for each chunk
                copy.write(chunk)

    def _refuse_entities(self, name: str, system: Any, public: Any, has_subset: int) -> None:
        if has_subset:
            raise unreadable()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = self._tag = name.rpartition(":")[2]
        self._room -= 1
        if self._room < 0:
            raise too_many_cells()
        if self._in_row:
            self._held_by_row += 1
        elif tag in ("row", "si"):
            self._in_row, self._held_by_row, self._column, self._row_width = True, 0, 0, 0
            self._is_hidden = attributes.get("hidden") in _TRUE
        else:
            self._held += 1
        self._sheets += tag == "sheet"
        is_crowded = max(self._held, self._held_by_row) > MAX_HELD_ELEMENTS
        if is_crowded or self._sheets > MAX_LISTED_SHEETS:
            raise _too_intricate()
        if tag == "c":
            self._cell, self._has_formula, self._value = attributes, False, ""
        elif tag == "f":
            self._has_formula = True
        elif tag == "mergeCell":
            self.found.merges_rows |= bool(_DOWNWARDS.match(attributes.get("ref", "")))
        elif tag == "calcPr":
            self.found.is_stale = attributes.get("fullCalcOnLoad") in _TRUE

    def _text(self, text: str) -> None:
        if self._tag in ("v", "t"):
            self._value = text

    def _end(self, name: str) -> None:
        tag, self._tag = name.rpartition(":")[2], ""
        if tag == "c":
            self._end_cell()
        elif tag in ("row", "si"):
            self._in_row = False
            if self._row_width:
                self._budget.add_row(self._row_width)
                self.found.hides_rows |= self._is_hidden
                self.found.width = max(self.found.width, self._row_width)

    def _end_cell(self) -> None:
        address = self._cell.get("r", "")
        letters = address.rstrip("0123456789")
        self._column = column_index_from_string(letters) if letters else self._column + 1
        if self._value:
            self._row_width = max(self._row_width, self._column)
        if self._has_formula:
            self.found.formulas["zero" if self._value == "0" else "other"] += 1
            if not (self._value or self._cell.get("t") == "str" or self.found.first_unstored):
                self.found.first_unstored = address[:12] or "?"


def _too_intricate() -> Refusal:
    message = _("The workbook holds too much besides its cells. Save the sheet as CSV.")
    return Refusal("too_large", message, 413)
