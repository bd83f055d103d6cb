"""CSV, with any of the usual separators."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from django.utils.translation import gettext as _

from copilot import conf
from copilot.attachments.spreadsheets.questions import Answers, question
from copilot.attachments.spreadsheets.sheets import (
    MAX_COLUMNS,
    Budget,
    Sheet,
    too_many_rows,
    too_wide,
    unreadable,
)

# Among equals the first wins, since commas are the most likely to be a part of the cells.
SEPARATORS = "\t;|,"
SAMPLE_ROWS, SAMPLE_CHARS = 200, 100_000
MAX_LINE_CHARS = 1_000_000
MAX_LINES_PER_ROW = 12  # on average, with empty rows and the breaks inside cells
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n')
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def read_csv(data: bytes, answers: Answers) -> Sheet:
    text = _decoded(data, answers)
    if "\0" in text:
        raise unreadable()
    if max(text.count("\n"), text.count("\r")) > MAX_LINES_PER_ROW * conf.MAX_FILE_ROWS.get():
        raise too_many_rows()
    if (hint := _EXCEL_HINT.match(text)) and hint[1] in SEPARATORS:
        text, separator = text[hint.end() :], hint[1]
    else:
        separator = max(SEPARATORS, key=lambda each: _regularity(text[:SAMPLE_CHARS], each))
    return Sheet("", Budget().rows_of(_records(text, separator)))


def _decoded(data: bytes, answers: Answers) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_wide else answers.encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        if is_wide or answers.encoding or _CONTROL.search(data):
            raise unreadable() from None
        before, after = error.object[: error.start][-20:], error.object[error.start :][:20]
    word = re.split(rb'[\s,;|"]', before)[-1] + re.split(rb'[\s,;|"]', after)[0]
    names = {
        "cp1252": _("Western European"),
        "cp1250": _("Central European"),
        "cp1251": _("Cyrillic"),
    }
    raise question(
        _("The file is not in UTF-8, and does not say its encoding. Which of these reads right?"),
        "encoding",
        {code: f"{word.decode(code, 'replace')} ({name})" for code, name in names.items()},
    )


def _regularity(sample: str, separator: str) -> int:
    """How many of the first rows it splits into one same number of cells."""
    widths = Counter[int]()
    with suppress(csv.Error):
        rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
        widths.update(len(row) for row in islice(rows, SAMPLE_ROWS) if len(row) > 1)
    # A comma may be a decimal mark in every row, so it does not win against ragged rows.
    is_steady = separator != "," and widths.total() >= min(sample.count("\n"), SAMPLE_ROWS)
    return widths.total() if is_steady else max(widths.values(), default=0)


def _records(text: str, separator: str) -> Iterator[list[str]]:
    taken = 0  # the characters of the record that is being read

    def lines() -> Iterator[str]:
        nonlocal taken
        for line in io.StringIO(text, newline=""):
            taken += len(line)
            if taken > MAX_LINE_CHARS:
                raise too_wide()
            yield line

    number = 1
    try:
        for record in csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True):
            # Excel pads rows with separators, up to the last column that was ever formatted.
            yield record if any(record[MAX_COLUMNS:]) else record[:MAX_COLUMNS]
            number, taken = number + 1, 0
    except csv.Error:
        message = _("Row %(row)d has a quotation mark that is not closed, or too long a cell.")
        raise unreadable(message % {"row": number}) from None
