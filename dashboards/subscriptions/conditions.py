"""What makes a subscription an alert, and which rows meet it."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Literal, Self

from django.utils.translation import gettext as _
from pydantic import Field, ValidationError, model_validator

from copilot.blocks.run import Block
from copilot.blocks.spec import ColumnName, Shape, Spec
from copilot.verified.metrics import plan_of
from dashboards.mail.formats import (
    Column,
    Row,
    columns_of,
    humanize,
    write_duration,
    write_number,
    write_percent,
)
from mcp_tools import Caller
from mcp_tools.encoding import dumps_plain
from mcp_tools.errors import Refusal, suggest
from mcp_tools.metrics.reading import measure_format

MAX_ROWS = 5000

_WRITERS: dict[str, Callable[[Decimal], str]] = {
    "percent": write_percent,
    "duration": write_duration,
}


class Condition(Shape):
    op: Literal["gt", "lt", "rows"]
    column: ColumnName | None = None
    value: Decimal | None = Field(None, max_digits=40, description="A duration is in seconds")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if {self.column is None, self.value is None} != {self.op == "rows"}:
            raise ValueError("gt and lt need a column and a value, and rows takes neither")
        return self

    def in_words(self, block: Block | None = None) -> str:
        if self.column is None or self.value is None:
            return _("There is a new row")
        if not block:
            return self._sentence(humanize(self.column), write_number(self.value))
        column = self._column_in(block)
        is_plain = column.style.get("format") != "percent" and column.type != "duration"
        write = write_number if is_plain else column.write
        return self._sentence(column.heading, write(self.value))

    def describe(self, caller: Caller, spec: Spec | None) -> str:
        """As `in_words` would put it for this spec's block, but without running its query."""
        format = spec and _measure_formats(caller, spec).get(self.column or "")
        if not format or self.value is None:
            return self.in_words()
        write = _WRITERS.get(format["kind"], write_number)
        return self._sentence(format["label"], write(self.value))

    def _sentence(self, column: str, value: str) -> str:
        above, below = _("%(column)s is above %(value)s"), _("%(column)s is below %(value)s")
        return (above if self.op == "gt" else below) % {"column": column, "value": value}

    def rows_meeting(
        self, block: Block, known: Collection[str] = ()
    ) -> tuple[list[Row], list[str]]:
        """The rows that have come to meet it since `known`, and what to know the next time."""
        if block["truncated"]:
            message = _("An alert can watch up to %(limit)d rows, and this has more. Narrow it.")
            raise Refusal("too_large", message % {"limit": MAX_ROWS})
        if self.op == "rows" and block["source"]["tool"] == "query_metrics":
            query = block["source"]["args"]
            if not (query.get("by") or query.get("drill")):
                message = _("This always has one row. Set a threshold on one of its figures.")
                raise Refusal("invalid_condition", message)
        if not block["columns"]:  # a host's tool may give none when it has no rows
            return [], []
        named = zip(self._verdicts(block), self._names(block), block["rows"], strict=True)
        meeting = [(name, row) for is_met, name, row in named if is_met]
        # What was known of another query says nothing of this one's rows.
        source = json.dumps(block["source"], sort_keys=True)
        seen, names = Counter[str](), {}
        for name, _row in meeting:
            seen[name] += 1
            names[hashlib.sha256(f"{source}{seen[name]}:{name}".encode()).hexdigest()[:16]] = name
        # Nothing tells which of several namesakes is the new one, so all of them are reported.
        new = {names[digest] for digest in names.keys() - known}
        return [row for name, row in meeting if name in new], list(names)

    def _verdicts(self, block: Block) -> list[bool]:
        if self.value is None:
            # A sum over no rows is one row of nulls.
            return [any(cell is not None for cell in row) for row in block["rows"]]
        column, sign = self._column_in(block), 1 if self.op == "gt" else -1
        # A day without a sale is below every target.
        numbers = (
            [Decimal(0)] if column.hint.get("isEmptySum") else map(column.number, block["rows"])
        )
        return [number is not None and number.compare(self.value) == sign for number in numbers]

    def _column_in(self, block: Block) -> Column:
        columns = {column.name: column for column in columns_of(block)}
        named = {"column": self.column, "columns": ", ".join(columns)}
        if (column := columns.get(self.column or "")) is None:
            message = _("There is no column “%(column)s”. The columns are: %(columns)s.") % named
            raise Refusal("invalid_condition", message + suggest(self.column or "", columns))
        if column.cells and not column.is_number:
            raise Refusal("invalid_condition", _("“%(column)s” does not hold numbers.") % named)
        return column

    def _names(self, block: Block) -> list[str]:
        """What tells each row from the others: its group, its key, or all but its amounts."""
        columns = columns_of(block)
        if keys := block.get("keys"):
            return [dumps_plain(key) for key in keys]
        rows = block["rows"]
        naming = [c for c in columns if c.hint.get("isOwnKey") or c.name in ("id", "pk")]
        if not naming or len({str([row[c.at] for c in naming]) for row in rows}) < len(rows):
            naming = [c for c in columns if not c.is_amount and c.name != self.column]
        if not naming and len(rows) > 1:
            message = _(
                "These rows hold only amounts, so an alert cannot tell them apart. Add a name."
            )
            raise Refusal("invalid_condition", message)
        return [dumps_plain([_in_any_zone(c, row[c.at]) for c in naming]) for row in rows]


def _measure_formats(caller: Caller, spec: Spec) -> dict[str, dict[str, Any]]:
    """Empty for written SQL, and for a query that this caller cannot run."""
    if spec.source.query is None:
        return {}
    try:
        with caller.activated():
            plan = plan_of(caller, spec.source)
            return {output.name: measure_format(plan, output) for output in plan.outputs}
    except (Refusal, ValidationError):
        return {}


def _in_any_zone(column: Column, cell: Any) -> Any:
    if cell and column.type == "datetime":
        return datetime.fromisoformat(cell).astimezone(UTC).isoformat()
    return cell
