"""What a mail shows of each block: figures, pictures or the first rows of a table."""

import logging
from dataclasses import dataclass, field

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from copilot.blocks.run import Block
from dashboards.mail.formats import (
    Column,
    Row,
    columns_of,
    value_names,
    write_number,
    write_percent,
)
from dashboards.mail.pictures import Picture, pictures_of

logger = logging.getLogger("copilot")

MAX_TILES = 24
TABLE_ROWS, CHART_ROWS = 10, 30  # a chart's rows are for the plain text
MAX_COLUMNS = 8
MAX_CELL_CHARS = 120


@dataclass
class Part:
    """What one widget gave."""

    title: str
    block: Block | None = None
    error: str = ""
    missed: str = ""  # the filters that are set and do not reach it
    csv: bytes | None = None
    csv_rows: int | None = None  # at which the file was cut, if it was
    watched: str | None = None  # the column of an alert's threshold


@dataclass
class Report:
    parts: list[Part]
    filters: list[str]  # those that are set, in words
    condition: str = ""  # an alert's, in words

    @property
    def has_rows(self) -> bool:
        return any(part.block and part.block["rows"] for part in self.parts)


@dataclass
class Tile:
    name: str
    value: str
    remark: str = ""


@dataclass
class Cell:
    text: str
    is_amount: bool = False


@dataclass
class Table:
    headings: list[Cell]
    rows: list[list[Cell]]
    totals: list[Cell]
    notes: list[str]


@dataclass
class Section:
    title: str
    reading: str = ""
    error: str = ""
    tiles: list[Tile] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    table: Table | None = None  # under pictures, only the plain text has it
    notes: list[str] = field(default_factory=list)


def section_of(part: Part) -> Section:
    if part.block is None:
        return Section(part.title, error=part.error)
    try:
        return _section(part, part.block)
    except Exception:
        logger.exception("A block could not be written into a mail.")
        return Section(part.title, error=_("This could not be shown in a mail."))


def _section(part: Part, block: Block) -> Section:
    section = Section(part.title, block.get("reading", ""), notes=list(block.get("notes", ())))
    if part.missed:
        section.notes.append(_("Not filtered by: %(names)s") % {"names": part.missed})
    # A sum over no rows is one row of nulls.
    if all(cell is None for row in block["rows"] for cell in row):
        section.notes.insert(0, _("No data"))
        return section
    if block["type"] in ("kpis", "gauge", "detail"):
        section.tiles = _tiles(block)
    if not section.tiles:
        section.pictures = pictures_of(block)
        section.table = _table(block, CHART_ROWS if section.pictures else TABLE_ROWS, part.watched)
    if block["truncated"] and (section.pictures or section.tiles):
        cut = _("Cut short at %(shown)s rows. There are more.")
        section.notes.append(cut % {"shown": write_number(len(block["rows"]))})
    if "notAdded" in block:
        section.notes.append(block["notAdded"])
    return section


def _tiles(block: Block) -> list[Tile]:
    columns, mapping = {each.name: each for each in columns_of(block)}, block["map"]
    names, first = value_names(block), block["rows"][0]
    if block["type"] == "detail":
        shown = dict.fromkeys(filter(None, [mapping.get("label"), *(names or columns)]))
        return [Tile(columns[name].heading, _cell(columns[name], first).text) for name in shown]
    values = [columns[n] for n in names if columns[n].hint.get("previousOf") not in names]
    if block["type"] == "gauge":
        most = columns[mapping["max"]].text(first) if mapping.get("max") else ""
        remark = most and _("of %(most)s") % {"most": most}
        return [Tile(values[0].heading, values[0].text(first), remark)]
    if len(block["rows"]) * len(values) > MAX_TILES:
        return []
    labels = [each for each in columns.values() if each.hint.get("isGroup")]
    if not block.get("keys") and mapping.get("label"):
        labels = [columns[mapping["label"]]]
    earlier = {each.hint.get("previousOf"): each for each in columns.values()}
    tiles = []
    for row in block["rows"]:
        for value in values:
            name = [_cell(label, row).text for label in labels]
            name += [value.heading] if len(values) > 1 or not labels else []
            change = _change(value, earlier[value.name], row) if value.name in earlier else ""
            tiles.append(Tile(" · ".join(name), _cell(value, row).text, change))
    return tiles


def _change(value: Column, before: Column, row: Row) -> str:
    now, then = value.number(row), before.number(row)
    if then is None:
        return _("No earlier figure")
    against = _("against %(earlier)s") % {"earlier": before.text(row)}
    if now is None:
        return against
    rise = now - then
    if value.style.get("format") == "percent":
        size = _("%(change)s points") % {"change": write_number(rise * 100, 1)}
    elif then <= 0:  # a change from nothing, or from a loss, is no percentage
        size = value.write(rise, row)
    else:
        size = write_percent(rise / then)
    return f"{'▲ +' if rise > 0 else '▼ ' if rise else ''}{size} {against}"


def _table(block: Block, most: int, watched: str | None) -> Table:
    columns, rows, mapping = columns_of(block), block["rows"], block["map"]
    if block["type"] in ("list", "timeline", "progress"):
        parts = [mapping.get("time"), mapping["label"], *value_names(block), mapping.get("max")]
        names = dict.fromkeys(filter(None, [*parts, mapping.get("detail")]))
        columns = [Column(block, name) for name in names]
    notes = []
    if len(rows) > most or block["truncated"]:
        counts = {
            "shown": min(most, len(rows)),
            "all": write_number(block.get("total") or len(rows)),
        }
        is_known = block.get("total") or not block["truncated"]
        showing = _("Showing %(shown)s of %(all)s rows.")
        notes.append(
            (showing if is_known else _("Showing %(shown)s of more than %(all)s rows.")) % counts
        )
    if len(columns) > MAX_COLUMNS:
        counts = {"shown": MAX_COLUMNS, "all": len(columns)}
        notes.append(_("Showing %(shown)s of %(all)s columns.") % counts)
        late = [each for each in columns[MAX_COLUMNS:] if each.name == watched]
        columns = columns[: MAX_COLUMNS - len(late)] + late
    totals = []
    if block["type"] == "table" and block.get("totals") and columns[0].hint.get("isGroup"):
        totals = [Cell(_("Overall")), *(_total(block, column) for column in columns[1:])]
    return Table(
        [Cell(Truncator(each.heading).chars(MAX_CELL_CHARS), each.is_amount) for each in columns],
        [[_cell(column, row) for column in columns] for row in rows[:most]],
        totals,
        notes,
    )


def _total(block: Block, column: Column) -> Cell:
    """The server computed it over all of the rows. Nothing is added up here."""
    total, rows = block["totals"].get(column.name), block["rows"]
    is_known = total is not None and len(set(map(column.unit, rows))) == 1
    return Cell(column.write(total, rows[0]) if is_known else "", True)


def _cell(column: Column, row: Row) -> Cell:
    text = column.text(row)
    if column.is_amount:
        return Cell(text, True)
    line = " ".join(text.split())
    return Cell(line if len(line) <= MAX_CELL_CHARS else f"{line[: MAX_CELL_CHARS - 1]}…")
