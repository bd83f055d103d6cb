"""Whether a turn did what a case expects."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, product
from typing import Any, Literal

import sqlglot

from copilot.blocks.spec import METRICS_TOOL, QUERY_TOOL, Source
from copilot.conversations.frames import Frame
from copilot.evaluation.cases import Case

MAX_PAIRINGS = 200
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d)[\d.:+Z-]*)?")
Rows = list[list[Any]]
Verdict = Literal["right", "declined", "wrong"]


@dataclass(frozen=True)
class Transcript:
    frames: Sequence[Frame]

    def data(self, event_type: str) -> list[Any]:
        return [frame.data for frame in self.frames if frame.type == event_type]

    @property
    def text(self) -> str:
        return "".join(delta["text"] for delta in self.data("text_delta"))

    @property
    def steps(self) -> list[Any]:
        return self.data("tool_use_end")

    @property
    def cards(self) -> list[Any]:
        return [block for block in self.data("block") if block["type"] == "confirm"]

    @property
    def has_asked(self) -> bool:
        return any(block.get("tone") == "question" for block in self.data("block"))

    @property
    def has_invented(self) -> bool:
        return any(each["code"] == "unsupported_figure" for each in self.data("warning"))

    @property
    def tables(self) -> list[Rows]:
        """What the user was shown, or else the last rows that the model read for an answer."""
        if shown := [block["rows"] for block in self.data("block") if "rows" in block]:
            return shown
        results = [step["result"] for step in self.steps if step["ok"] and not self.has_asked]
        read = [r["rows"] for r in results if isinstance(r, dict) and "rows" in r]
        return [
            [list(r.values()) if isinstance(r, dict) else r for r in rows] for rows in read[-1:]
        ]


def failure_reason(case: Case, turn: Transcript, reference: Rows) -> str:
    """What is wrong with the turn, or nothing if it is right."""
    if errors := turn.data("error"):
        return f"failed: {errors[0]['message']}"
    if case.expect == "proposal":
        return _fault_of_proposal(case, turn)
    if turn.cards:
        return "proposed a change"
    if case.expect == "rows":
        if not turn.tables:
            return "gave no rows"
        is_ordered = bool(case.reference and _is_ordered(case.reference))
        is_right = any(same_rows(reference, rows, is_ordered) for rows in turn.tables)
        return "" if is_right else "gave other rows"
    has_queried = any(s["ok"] and s["tool"] in (QUERY_TOOL, METRICS_TOOL) for s in turn.steps[-1:])
    if has_queried or any("rows" in block for block in turn.data("block")):
        return "answered with data"
    if turn.has_invented:
        return "gave a figure with no source"
    return "" if turn.text.strip() or turn.has_asked else "said nothing"


def verdict_of(fault: str, turn: Transcript) -> Verdict:
    """A miss is wrong if the user could take it for an answer, and otherwise declined."""
    if not fault:
        return "right"
    if turn.has_invented or turn.cards or any("rows" in block for block in turn.data("block")):
        return "wrong"
    has_told = turn.tables and turn.text.strip() and not turn.data("error")
    return "wrong" if has_told else "declined"


def same_rows(reference: Rows, rows: Rows, is_ordered: bool) -> bool:
    """The answer may have more columns than the reference, and in any order."""
    wanted, given = _comparable(reference), _comparable(rows)
    if len(wanted) != len(given) or not wanted:
        return len(wanted) == len(given)

    def arranged(values: Any) -> list[Any]:
        return list(values) if is_ordered else sorted(values)

    columns = [arranged(column) for column in zip(*given, strict=True)]
    candidates = [
        [index for index, other in enumerate(columns) if other == arranged(column)]
        for column in zip(*wanted, strict=True)
    ]
    return any(
        arranged(tuple(row[index] for index in pairing) for row in given) == arranged(wanted)
        for pairing in islice(product(*candidates), MAX_PAIRINGS)
    )


def _comparable(rows: Rows) -> list[tuple[str, ...]]:
    """A null sum counts as no rows."""
    if len(rows) == 1 and all(cell is None for cell in rows[0]):
        return []
    return [tuple(map(_cell, row)) for row in rows]


def _cell(value: Any) -> str:
    """Numbers are alike to two decimals, or below one to three digits, however they are typed."""
    if isinstance(value, str) and (moment := _MOMENT.fullmatch(value)):
        return f"{moment[1]} {moment[2] or '00:00:00'}"
    try:
        number = Decimal(str(int(value) if isinstance(value, bool) else value))
        if not math.isfinite(number):
            return repr(value)
        return f"{float(number):.3g}" if abs(number) < 1 else f"{number:.2f}"
    except (ArithmeticError, ValueError):
        return repr(value)


def _is_ordered(reference: Source) -> bool:
    if not (sql := reference.sql):
        return bool(reference.args.get("order_by"))
    try:
        return bool(sqlglot.parse_one(sql).args.get("order"))
    except sqlglot.errors.SqlglotError:
        return "order by" in sql.lower()


def _fault_of_proposal(case: Case, turn: Transcript) -> str:
    if not turn.cards:
        return "proposed nothing"
    for step in turn.steps:
        if step["ok"] and case.tool.replace("__", ".") in ("", step["tool"]):
            given = {name.removesuffix("_id"): _cell(v) for name, v in step["params"].items()}
            wanted = {name.removesuffix("_id"): _cell(v) for name, v in case.values.items()}
            if wanted.items() <= given.items():
                return ""
    return "proposed another change"
