"""A source's rows as a CSV file that a spreadsheet opens as it stands."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.utils.dateparse import parse_duration
from django.utils.formats import get_format

from copilot import conf
from copilot.blocks.data import Data
from copilot.blocks.filters import Selection
from copilot.blocks.run import read
from copilot.blocks.spec import Source
from mcp_tools import Caller
from mcp_tools.conf import MAX_RESULT_BYTES
from mcp_tools.encoding import dumps_plain
from mcp_tools.errors import Refusal
from mcp_tools.tables.types import NUMBERS

# Some spreadsheets take the full-width forms for the plain ones.
FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")

MINUTE = timedelta(minutes=1)

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")
_MOMENT = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})T([0-9:]{8})")


async def read_all(caller: Caller, source: Source, selections: Sequence[Selection]) -> Data:
    limits = {"max_rows": conf.EXPORT_MAX_ROWS.get(), "max_bytes": conf.EXPORT_MAX_BYTES.get()}
    try:
        return (await read(caller, source, selections, wants_every_row=True, **limits)).data
    except Refusal as refusal:
        # The tool names the limit that it usually runs under.
        message = refusal.message.replace(MAX_RESULT_BYTES.name, conf.EXPORT_MAX_BYTES.name)
        raise Refusal(refusal.code, message, refusal.status) from None


def as_csv(data: Data, language: str) -> bytes:
    # Where the decimal mark is a comma, Excel expects semicolons between cells.
    mark = "," if get_format("DECIMAL_SEPARATOR", language) == "," else "."
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if mark == "," else ",")
    writer.writerow(map(as_text, data.columns))
    writer.writerows(
        [_cell(value, kind, mark) for value, kind in zip(row, data.types, strict=True)]
        for row in data.rows
    )
    # Without the byte order mark Excel reads a legacy encoding.
    return text.getvalue().encode("utf-8-sig", errors="replace")


def as_text(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    is_risky = text.lstrip().startswith(FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_risky else text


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
        return as_text(f"-{clock}" if length.days < 0 else clock)
    return as_text(text)
