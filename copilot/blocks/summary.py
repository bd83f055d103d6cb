"""What the model is told of a block: enough to comment on it truthfully."""

from typing import Any

from mcp_tools.encoding import dumps_plain

MAX_CHARS = 6000
_TOLD = ("map", "columns", "truncated", "total", "totals", "notes")

EMPTY = "There are no rows, and the user sees an empty state. That is the answer: do not retry."
CUT = "The result was cut at a limit. Give no total, count or extreme of it as the whole's."
PARTLY_TOLD = "The user sees more rows than these. For a total or an extreme, run a query."


def summary(block: dict[str, Any]) -> dict[str, Any]:
    rows, room = [], MAX_CHARS
    for row in block["rows"]:
        if (room := room - len(dumps_plain(row))) < 0:
            break
        rows.append(row)
    notes = {
        EMPTY: not block["rows"],
        CUT: block["truncated"],
        f"{block.get('notAdded')} They are drawn side by side.": "notAdded" in block,
        PARTLY_TOLD: len(rows) < len(block["rows"]),
    }
    told = {name: value for name, value in block.items() if name in _TOLD}
    if "keys" in block:
        told["reading"] = block["reading"]
    if note := " ".join(text for text, applies in notes.items() if applies):
        told["note"] = note
    return {"block": block["id"], **told, "rows_shown": len(block["rows"]), "rows": rows}
