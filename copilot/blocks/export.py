"""A source's rows as a CSV or XLSX file that a spreadsheet opens as it stands."""

import codecs
import csv
import io
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from tempfile import TemporaryFile
from typing import Any

from django.core.files import File
from django.utils.dateparse import parse_duration
from django.utils.formats import get_format

from copilot import conf
from copilot.blocks import workbook
from copilot.blocks.data import Data, tabulate
from copilot.blocks.filters import Selection
from copilot.blocks.run import read
from copilot.blocks.spec import Source
from mcp_tools import Caller
from mcp_tools.conf import MAX_RESULT_BYTES
from mcp_tools.encoding import dumps_plain
from mcp_tools.errors import Refusal
from mcp_tools.locales import as_cell_text
from mcp_tools.runtime import release_connections, wait_for
from mcp_tools.tables.types import NUMBERS
from mcp_tools.tools.spool import Spool

XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MINUTE = timedelta(minutes=1)

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")
_MOMENT = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})T([0-9:]{8})")


class Export:
    """All of a source's rows. They are read first, so that a failure is no half of a file."""

    ending, media_type = "csv", "text/csv; charset=utf-8"
    most_rows = sys.maxsize  # that the format can hold

    def __init__(self, caller: Caller, source: Source, selections: Sequence[Selection]) -> None:
        self._language, self._spool = caller.language, Spool()
        try:
            self._last = wait_for(
                _read_all(caller, source, selections, self._spool, self.most_rows)
            )
        except BaseException:
            self._spool.close()
            raise
        self.rows = self._spool.rows + len(self._last.rows)
        total = self._last.total
        self.is_truncated = self._last.truncated if total is None else total > self.rows

    def __iter__(self) -> Iterator[bytes]:
        yield as_csv(replace(self._last, rows=[]), self._language)
        for part in self._parts():
            yield _lines(part, self._language)

    def _parts(self) -> Iterator[Data]:
        for part in map(tabulate, self._spool):
            # A list's types are its fields', which only the last part has been given.
            types = part.types if self._last.total is None else self._last.types
            yield replace(part, types=types)
        yield self._last

    def close(self) -> None:
        self._spool.close()


class WorkbookExport(Export):
    ending, media_type, most_rows = "xlsx", XLSX_TYPE, workbook.MAX_ROWS

    def __init__(self, caller: Caller, source: Source, selections: Sequence[Selection]) -> None:
        super().__init__(caller, source, selections)
        release_connections()  # a large workbook takes seconds
        self._file = TemporaryFile()  # noqa: SIM115
        try:
            workbook.write_workbook(self._file, self._last.columns, self._parts())
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[bytes]:
        return iter(File(self._file).chunks())

    def close(self) -> None:
        super().close()
        self._file.close()


async def _read_all(
    caller: Caller, source: Source, selections: Sequence[Selection], spool: Spool, most_rows: int
) -> Data:
    max_rows = min(conf.EXPORT_MAX_ROWS.get(), most_rows)
    limits = {"max_rows": max_rows, "max_bytes": conf.EXPORT_MAX_BYTES.get()}
    try:
        reading = await read(
            caller, source, selections, wants_every_row=True, spool=spool, **limits
        )
    except Refusal as refusal:
        # The tool names the limit that it usually runs under.
        message = refusal.message.replace(MAX_RESULT_BYTES.name, conf.EXPORT_MAX_BYTES.name)
        raise Refusal(refusal.code, message, refusal.status) from None
    return reading.data


def as_csv(data: Data, language: str) -> bytes:
    heading = Data(data.columns, ["text"] * len(data.columns), [list(data.columns)])
    # Without the byte order mark Excel reads a legacy encoding.
    return codecs.BOM_UTF8 + _lines(heading, language) + _lines(data, language)


def _lines(data: Data, language: str) -> bytes:
    # Where the decimal mark is a comma, Excel expects semicolons between cells.
    mark = "," if get_format("DECIMAL_SEPARATOR", language) == "," else "."
    text = io.StringIO()
    csv.writer(text, delimiter=";" if mark == "," else ",").writerows(
        [_cell(value, kind, mark) for value, kind in zip(row, data.types, strict=True)]
        for row in data.rows
    )
    return text.getvalue().encode(errors="replace")


def _cell(value: Any, kind: str, decimal_mark: str) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else dumps_plain(value)
    if kind in NUMBERS and _NUMBER.fullmatch(text):
        return text.replace(".", decimal_mark)
    if kind == "datetime" and (moment := _MOMENT.match(text)):
        # It is in the viewer's time zone already, and with an offset Excel would see no date.
        return " ".join(moment.groups())
    if kind == "duration" and (length := parse_duration(text)) is not None:
        # A spreadsheet reads 36:00:00 as a length of time, and can add it up.
        minutes, seconds = divmod(abs(length), MINUTE)
        fraction = f"{decimal_mark}{seconds.microseconds:06}" if seconds.microseconds else ""
        clock = f"{minutes // 60}:{minutes % 60:02}:{seconds.seconds:02}{fraction}"
        return as_cell_text(f"-{clock}" if length.days < 0 else clock)
    return as_cell_text(text)
