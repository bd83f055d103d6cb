"""Which images show a block. Where a picture would mislead there is none, and a table is shown."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal

from django.utils.translation import gettext as _

from copilot.blocks.run import Block
from dashboards.mail.formats import Column, Row, value_names, write_percent
from dashboards.mail.palette import COLORS
from dashboards.mail.series import Series, pivot

TYPES = ("bar", "line", "area", "donut", "scatter", "heatmap", "funnel")
MAX_BARS = 30
CHARACTERS_ACROSS = 45
MAX_HEATMAP = 60, 50  # across and down


@dataclass
class Picture:
    png: bytes
    # Each entry's colour, name and figure. As text they stay readable on a phone.
    legend: list[tuple[str, str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    name: str = ""  # of its attachment


def pictures_of(block: Block) -> list[Picture]:
    if block["type"] not in TYPES:
        return []
    from dashboards.mail import charts

    draw = {"donut": _donut, "scatter": _scatter, "heatmap": _heatmap}.get(block["type"], _axes)
    with suppress(charts.MissingGlyph):
        return draw(block)
    return []


def _axes(block: Block) -> list[Picture]:
    from dashboards.mail import charts

    table, style = pivot(block), block["style"]
    type = block["type"] if block["type"] in ("line", "area") else "bar"
    is_stacked = type != "line" and bool(style.get("stacked")) and not block.get("notAdded")
    # Under upright bars every name must have room, since a name cannot be guessed as a date can.
    is_crowded = (max(map(len, table.labels)) + 2) * len(table.labels) > CHARACTERS_ACROSS
    is_sideways = type == "bar" and bool(
        style.get("horizontal") or (is_crowded and not table.is_timed)
    )
    is_sideways |= block["type"] == "funnel"
    notes = []
    if type == "bar" and (is_sideways or not table.is_timed) and len(table.labels) > MAX_BARS:
        notes.append(_omitted(MAX_BARS, len(table.labels)))
        table.labels = table.labels[:MAX_BARS]
        table.series = [replace(each, rows=each.rows[:MAX_BARS]) for each in table.series]
    drawn = [each for each in table.series if each.present]
    if len(drawn) > len(COLORS):
        notes.append(_omitted(len(COLORS), len(drawn)))
        largest = sorted(drawn, key=lambda each: -each.peak)[: len(COLORS)]
        drawn = [each for each in drawn if any(each is one for one in largest)]
        is_stacked = False  # a stack that lacks some of its parts would show a wrong sum
    if any(len(each.scales) > 1 for each in drawn):
        return []
    # Figures in different units share no axis, so each unit has a picture of its own.
    by_scale: dict[frozenset[str], list[Series]] = {}
    for each in drawn:
        by_scale.setdefault(each.scales, []).append(each)
    pictures = [
        Picture(
            charts.sideways_bars(table.labels, series, is_stacked)
            if is_sideways
            else charts.upright(type, table, series, is_stacked),
            _legend([each.name for each in series]) if len(table.series) > 1 else [],
        )
        for series in by_scale.values()
    ]
    for last in pictures[-1:]:
        last.notes = notes
    return pictures


def _donut(block: Block) -> list[Picture]:
    from dashboards.mail import charts

    label, value = Column(block, block["map"]["label"]), Column(block, value_names(block)[0])
    amounts = [(value.number(row) or Decimal(0), row) for row in block["rows"]]
    total = sum((amount for amount, _row in amounts), Decimal(0))
    # Shares need all of a whole, and no part of it below zero.
    if block["truncated"] or block.get("notAdded") or not total or min(a for a, _r in amounts) < 0:
        return _axes(block)
    amounts.sort(key=lambda each: (label.identity(each[1]) == "other", -each[0]))
    slices = [(label.text(row), amount) for amount, row in amounts]
    if len(slices) > len(COLORS):
        rest = slices[len(COLORS) - 1 :]
        slices[len(COLORS) - 1 :] = [(_("Others"), sum((n for _name, n in rest), Decimal(0)))]
    legend = [
        (color, name, f"{value.write(amount, amounts[0][1])} · {write_percent(amount / total, 0)}")
        for color, (name, amount) in zip(COLORS, slices, strict=False)
    ]
    return [Picture(charts.donut([float(amount) for _name, amount in slices]), legend)]


def _scatter(block: Block) -> list[Picture]:
    from dashboards.mail import charts

    x, y = (Column(block, name) for name in value_names(block))
    rows = [row for row in block["rows"] if None not in (row[x.at], row[y.at])]
    if any(len(set(map(column.scale, rows))) != 1 for column in (x, y)):
        return []
    split = Column(block, block["map"]["series"]) if block["map"].get("series") else None
    by_series: dict[str, list[Row]] = {}
    for row in rows:
        by_series.setdefault(split.identity(row) if split else "", []).append(row)
    groups = sorted(by_series.values(), key=len, reverse=True)[: len(COLORS)]
    notes = [_("Across: %(x)s. Up: %(y)s.") % {"x": x.heading, "y": y.heading}]
    if len(groups) < len(by_series):
        notes.append(_omitted(len(groups), len(by_series)))
    legend = _legend([split.text(group[0]) for group in groups]) if split else []
    return [Picture(charts.scatter(x, y, groups), legend, notes)]


def _heatmap(block: Block) -> list[Picture]:
    from dashboards.mail import charts

    table = pivot(block)
    scales = frozenset().union(*(each.scales for each in table.series))
    if len(scales) != 1 or len(table.labels) > MAX_HEATMAP[0] or len(table.series) > MAX_HEATMAP[1]:
        return []
    column = table.series[0].column
    rows = [row for each in table.series for row in each.present]
    largest = column.text(max(rows, key=lambda row: column.number(row) or 0))
    return [
        Picture(charts.heatmap(table), notes=[_("The darkest is %(value)s.") % {"value": largest}])
    ]


def _legend(names: list[str]) -> list[tuple[str, str, str]]:
    return [(color, name, "") for color, name in zip(COLORS, names, strict=False)]


def _omitted(shown: int, all: int) -> str:
    return _("Showing %(shown)s of %(all)s.") % {"shown": shown, "all": all}
