"""The rows of a card, a page at a time or as a file."""

import codecs
import csv
import io
from typing import Any

from django.utils import formats
from django.utils.translation import gettext as _

from mcp_tools import locales
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.summary import Item, sides_of
from mcp_tools.encoding import dumps_plain
from mcp_tools.tables.types import NUMBERS


def page_of(proposal: Proposal, offset: int, limit: int) -> list[Item]:
    """Each has its number as `row`. Those with a problem come first, where they will be seen."""
    numbered = sorted(enumerate(proposal.items), key=lambda pair: "problem" not in pair[1])
    return [
        {"row": number, **{key: value for key, value in item.items() if key != "cascades"}}
        for number, item in numbered[offset : offset + limit]
    ]


def as_csv(proposal: Proposal) -> bytes:
    """A line for each row, with a column for each field before and after."""
    skipped = set(proposal.as_card()["summary"]["skipped"])
    headings = {"before": _("%(field)s (before)"), "after": _("%(field)s (after)")}
    mark = "," if formats.get_format("DECIMAL_SEPARATOR") == "," else "."
    lines: list[dict[Any, str]] = []
    columns: dict[Any, str] = {"name": _("Record")}
    for number, item in enumerate(proposal.items):
        notes = [item.get("problem", _("Unticked") * (number in skipped)), *item["effects"]]
        line = {"name": item.get("name") or item["title"], "note": " ".join(notes).strip()}
        cells: dict[Any, str] = {key: locales.as_cell_text(text) for key, text in line.items()}
        for shown in item["fields"]:
            is_key = shown["k"] == "id" and item.get("action") != "create"
            for side, value in ({"": shown["v"]} if is_key else sides_of(item, shown)).items():
                heading = headings.get(side, "%(field)s") % {"field": shown["label"]}
                columns.setdefault((shown["k"], side), locales.as_cell_text(heading))
                cells[shown["k"], side] = _cell(value, shown["type"], mark)
        lines.append(cells)
    columns["note"] = _("Note")
    text = io.StringIO()
    # Where the decimal mark is a comma, Excel expects semicolons between cells.
    writer = csv.DictWriter(text, list(columns), delimiter=";" if mark == "," else ",")
    writer.writerows([columns, *lines])
    # Without the byte order mark Excel reads a legacy encoding.
    return codecs.BOM_UTF8 + text.getvalue().encode(errors="replace")


def _cell(value: Any, kind: str, decimal_mark: str) -> str:
    text = "" if value is None else value if isinstance(value, str) else dumps_plain(value)
    if kind in NUMBERS and text.removeprefix("-").replace(".", "", 1).isdigit():
        return text.replace(".", decimal_mark)
    return locales.as_cell_text(text)
