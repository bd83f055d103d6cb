"""`having` and `order_by`, which choose among a result's rows."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools.metrics import errors, wording
from mcp_tools.metrics.groups import Dimension, Times
from mcp_tools.metrics.kinds import Kind
from mcp_tools.metrics.plan import Plan
from mcp_tools.metrics.statement import TopGroups
from mcp_tools.reads.paths import COMPARISONS
from mcp_tools.reads.values import parse_as, parse_for

_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "exact": operator.eq,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "in": lambda value, values: value in values,
    "range": lambda value, ends: bool(ends[0] <= value <= ends[1]),
}
_SQL = {"exact": "=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
MAX_BOUND = Decimal(10) ** 18


@dataclass(frozen=True)
class HavingCondition:
    column: int
    lookup: str
    bound: Any

    def passes(self, cells: list[Any]) -> bool:
        value = cells[self.column]
        if self.lookup == "isnull":
            return (value is None) is self.bound
        if self.lookup == "ne":
            return bool(value != self.bound)
        return value is not None and _TESTS[self.lookup](value, self.bound)

    def describe(self, label: str) -> str:
        if self.lookup == "isnull":
            return wording.emptiness(label, self.bound)
        values = self.bound if isinstance(self.bound, list) else [self.bound]
        return wording.comparison(label, (self.lookup,), values)


class GroupSelection:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.kinds = [each.kind for each in plan.dimensions] + [o.kind for o in plan.outputs]
        self.tests = [self._test(*item) for item in (plan.question.having or {}).items()]
        names = [name.strip() for name in plan.question.order_by or ()]
        # Each column with whether it descends.
        self.order = [(self._column(name.removeprefix("-")), name[:1] == "-") for name in names]
        if not self.order:
            is_timed = any(each.kind.type in ("date", "datetime") for each in plan.dimensions)
            groups = [(index, False) for index in range(len(plan.dimensions))]
            self.order = groups if is_timed else [(len(groups), True)]

    def keeps(self, cells: list[Any]) -> bool:
        return all(test.passes(cells) for test in self.tests)

    def top(self, max_rows: int) -> TopGroups | None:
        """What the database can be asked for, if it would choose just the same groups."""
        plan, question = self.plan, self.plan.question
        if (
            not plan.dimensions
            or question.compare
            or question.other
            or any(isinstance(each, Times) for each in plan.dimensions)
            or any(output.measure.show == "running" for output in plan.outputs)
            or any(aggregate.is_text_in_sql(plan.joins) for aggregate in plan.aggregates)
        ):
            return None
        order, having = [], []
        for column, descends in self.order:
            if (number := self._aggregate(column)) is None:
                return None
            order.append((number, descends))
        for test in self.tests:
            number, kind = self._aggregate(test.column), self.kinds[test.column]
            is_exact = kind.type in ("integer", "decimal") and kind.is_exact
            if number is None or test.lookup not in _SQL or not is_exact:
                return None
            if abs(test.bound) > MAX_BOUND or test.bound != kind.shown(test.bound):
                return None
            having.append((number, _SQL[test.lookup], test.bound))
        return TopGroups(min(question.limit or max_rows, max_rows) + 1, order, having)

    def _aggregate(self, column: int) -> int | None:
        if column < len(self.plan.dimensions):
            return None
        output = self.plan.outputs[column - len(self.plan.dimensions)]
        is_plain = output.kind.type != "text" and not output.measure.show
        return output.figure.single if is_plain else None

    def _column(self, name: str) -> int:
        if name not in self.plan.columns:
            raise errors.unknown(_("The result has no column “%(name)s”."), name, self.plan.columns)
        return self.plan.columns.index(name)

    def _test(self, name: str, value: Any) -> HavingCondition:
        column_name, _separator, lookup = name.strip().rpartition("__")
        if name in self.plan.columns or lookup not in COMPARISONS:
            column_name, lookup = name, "in" if isinstance(value, list) else "exact"
        column = self._column(column_name)
        if lookup == "isnull":
            return HavingCondition(column, lookup, parse_as("boolean", value, name))
        if value is None and lookup in ("exact", "ne"):
            return HavingCondition(column, "isnull", lookup == "exact")
        if lookup not in ("in", "range"):
            return HavingCondition(column, lookup, self._parse(column, value, name))
        values = value if isinstance(value, list) else [value]
        if lookup == "range" and len(values) != 2:
            raise errors.invalid(_("“%(name)s” takes a list of two values."), name=name)
        return HavingCondition(column, lookup, [self._parse(column, item, name) for item in values])

    def _parse(self, column: int, value: Any, name: str) -> Any:
        dimension = self.plan.dimensions[column] if column < len(self.plan.dimensions) else None
        if type(dimension) is Dimension and dimension.term.column:
            return parse_for(dimension.term.column, value)
        kind: Kind = self.kinds[column]
        wanted: Any = "decimal" if kind.type == "integer" else kind.type
        return parse_as(wanted, value, name)
