"""Which types of block suit a result."""

from contextlib import suppress
from typing import Any

from copilot.blocks.adding import why_not_added
from copilot.blocks.data import Data
from copilot.blocks.mapping import complete, is_period, measures, repeats
from copilot.blocks.spec import DataType, Map
from mcp_tools.errors import ToolError

MAX_KPIS = 6
MAX_BARS = 30
MAX_SLICES = 12
MAX_SERIES = 8
MAX_CHARTED_VALUES = 3
MIN_POINTS_FOR_A_LINE = 4


def fitting_type(data: Data) -> DataType:
    """The type that shows this result best, and a table when in doubt."""
    amounts = measures(data)
    words = [name for name in data.columns if name not in amounts and not data.is_key(name)]
    if len(data.rows) == 1:
        is_figures = len(data.columns) == 1 or (amounts and len(words) <= 1)
        return "kpis" if is_figures and len(data.columns) <= MAX_KPIS else "detail"
    # Rows that a `list` tool counted are records, which people read rather than compare.
    if not data.rows or data.truncated or data.total is not None:
        return "table"
    if not 1 <= len(amounts) <= MAX_CHARTED_VALUES or not words or repeats(data, *words):
        return "table"
    periods = [name for name in words if is_period(data, name)]
    label, *others = sorted(words, key=lambda name: name not in periods)
    if others:
        is_grouped = len(others) == len(amounts) == 1 and repeats(data, label)
        if not is_grouped or len(periods) > 1 or _count(data, others[0]) > MAX_SERIES:
            return "table"
    if periods and _count(data, label) >= MIN_POINTS_FOR_A_LINE:
        return "line"
    return "bar" if _count(data, label) <= MAX_BARS else "table"


def alternatives(
    kind: DataType, mapping: dict[str, Any], data: Data, is_stacked: bool = False
) -> list[dict[str, Any]]:
    """The other charts that can show the same rows truthfully, each with its mapping."""
    if len(data.rows) < 2:
        return []
    kept = Map() if kind in ("table", "detail", "scatter", "timeline", "list") else Map(**mapping)
    found = []
    others: tuple[DataType, ...] = ("bar", "line", "area", "donut", "heatmap", "scatter")
    for other in others:
        with suppress(ToolError):
            own = complete(other, Map() if other == "scatter" else kept, data)
            is_true = not why_not_added(other, is_stacked, own, data)
            if other != kind and is_true and _suits(other, own, data):
                found.append({"type": other, "map": own})
    return found


def _suits(kind: DataType, mapping: dict[str, Any], data: Data) -> bool:
    if kind == "scatter":
        return True
    label, series = mapping["label"], mapping.get("series")
    if repeats(data, *filter(None, [label, series])):
        return False
    if kind in ("line", "area"):
        return is_period(data, label)
    if kind == "heatmap":
        return repeats(data, label)
    if kind == "donut":
        # Shares of a whole need no part below zero.
        value = mapping["value"]
        cells = data.cells(value if isinstance(value, str) else value[0])
        is_whole = not series and len(cells) <= MAX_SLICES
        return is_whole and not any(str(cell).startswith("-") for cell in cells)
    return True


def _count(data: Data, column: str) -> int:
    return len(set(map(str, data.identities(column))))
