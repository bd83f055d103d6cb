"""The groups of a question as rows: both periods side by side, gaps filled, sorted and cut."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal
from typing import Any

from mcp_tools.metrics import errors
from mcp_tools.metrics.conditions import Condition
from mcp_tools.metrics.fetching import MAX_GROUPS, Fetcher, Group, too_many_groups
from mcp_tools.metrics.fragments import combine, sql
from mcp_tools.metrics.groups import Member, sort_key
from mcp_tools.metrics.plan import CURRENT, PREVIOUS, Output, Plan
from mcp_tools.metrics.selection import GroupSelection
from mcp_tools.tables.refusals import mixed_currencies
from mcp_tools.tools.base import Call

MAX_NAMED_GROUPS = 2000
_EXACT = Context(prec=100)


@dataclass
class Row:
    group: Group
    # The aggregates of each period. One is missing if the period does not reach this bucket.
    values: dict[int, list[Any]]
    cells: list[Any] = field(default_factory=list)


class Result:
    def __init__(self, call: Call, plan: Plan) -> None:
        self.plan, self.selection = plan, GroupSelection(plan)
        self.fetcher = Fetcher(call, plan, plan.dimensions, plan.conditions, plan.eras)
        self._nothing = self.fetcher.nothing
        top = self.selection.top(call.max_rows)
        fetched = self.fetcher.groups(top)
        self.totals = self.fetcher.totals(fetched)
        rows = self._filled(self._paired({era: each.groups for era, each in fetched.items()}))
        self._check_currencies(rows)
        for row in rows:
            row.cells = [member.cell for member in row.group] + self.measured(row.values)
        rows = self._sorted(rows, self.selection.order)
        self._accumulate(rows)
        self.failing = [row for row in rows if not self.selection.keeps(row.cells)]
        ordered = [row for row in rows if self.selection.keeps(row.cells)]
        limit = plan.question.limit or len(ordered)
        self.rows, self.left_out = ordered[:limit], ordered[limit:]
        self.is_truncated = len(self.rows) > call.max_rows
        self.is_partial = bool(self.failing or self.left_out or (top and top.having))
        del self.rows[call.max_rows :]

    def cuts_a_tie(self) -> bool:
        """Whether the first group that the limit leaves out ranks as high as the last one shown."""
        if self.is_truncated or not (self.rows and self.left_out):
            return False
        last, following = self.rows[-1].cells, self.left_out[0].cells
        return all(last[column] == following[column] for column, _descends in self.selection.order)

    def measured(self, values: dict[int, list[Any]]) -> list[Any]:
        """The measures of one row. Where its currencies differ, a measure has no value."""
        return [
            output.kind.shown(self._value(output, values.get(output.era)))
            for output in self.plan.outputs
        ]

    def other(self) -> list[Any]:
        """The measures of all the groups that the limit leaves out, taken together."""
        found: dict[int, list[Any]] = {}
        for era in self.plan.eras:
            known = self.fetcher.merged(r.values[era] for r in self.left_out if era in r.values)
            fetcher = replace(self.fetcher, eras=[era])
            if len(known) < len(self.plan.aggregates):
                fetcher.conditions = [*fetcher.conditions, self.left_out_rows(era)]
            found |= fetcher.completed({era: known})
        # A running total is not about a group of its own.
        shown = zip(self.plan.outputs, self.measured(found), strict=True)
        return [None if output.measure.show == "running" else value for output, value in shown]

    def left_out_rows(self, era: int) -> Condition:
        """The rows of the join that are in a group which the limit leaves out."""
        others = [*self.rows, *self.failing]
        is_shorter = len(self.left_out) <= len(others) or self.is_truncated
        named = self.left_out if is_shorter else others
        if len(named) > MAX_NAMED_GROUPS:
            raise errors.too_complex()
        tests = [
            combine("AND", [each.sql for each in holding(self.plan, keys_of(row.group), era)])
            for row in named
        ]
        test = combine("OR", tests) if is_shorter else sql("({}) IS NOT TRUE", combine("OR", tests))
        return Condition(test, frozenset(each.node for each in self.plan.dimensions))

    def currencies(self, output: Output) -> set[str]:
        return set().union(*map(output.figure.currencies, self.totals.values()))

    def currency_column(self, output: Output) -> str | None:
        """The dimension that has each row's currency, if the measure has several."""
        amounts = output.figure.amounts
        for dimension in self.plan.dimensions:
            if any(dimension.term.reads == ((a.node, a.column.currency),) for a in amounts):
                return dimension.name
        return None

    def _value(self, output: Output, values: list[Any] | None) -> Any:
        figure = output.figure
        if values is None or (figure.amounts and len(figure.currencies(values)) > 1):
            return None
        value = figure.compute(values)
        if output.measure.show != "share":
            return value
        whole = figure.compute(self.totals[output.era])
        return _EXACT.divide(value, whole) if whole and value is not None else None

    def _check_currencies(self, rows: list[Row]) -> None:
        for output in self.plan.outputs:
            figure = output.figure
            if len(self.currencies(output)) > 1 and (
                output.measure.show
                or not self.currency_column(output)
                or any(len(figure.currencies(v)) > 1 for row in rows for v in row.values.values())
            ):
                raise mixed_currencies(figure.amounts[0].column)

    def _paired(self, fetched: dict[int, dict[Group, list[Any]]]) -> dict[Group, Row]:
        rows: dict[Group, Row] = {} if self.plan.dimensions else {(): self._empty_row(())}
        for era, groups in fetched.items():
            for group, values in groups.items():
                for index, (buckets, steps) in self.plan.aligned.items() if era else ():
                    group = _with(group, index, buckets.shifted(group[index].key, steps))
                if group not in rows:
                    rows[group] = self._empty_row(group)
                rows[group].values[era] = values
        return rows

    def _empty_row(self, group: Group) -> Row:
        eras = list(self.plan.eras)
        for index, (buckets, steps) in self.plan.aligned.items():
            starts = {
                CURRENT: group[index].key,
                PREVIOUS: buckets.shifted(group[index].key, -steps),
            }
            eras = [era for era in eras if starts[era] <= buckets.last_of(self.plan.windows[era])]
        return Row(group, dict.fromkeys(eras, self._nothing))

    def _filled(self, rows: dict[Group, Row]) -> list[Row]:
        """A time series has every bucket, for each combination of its other dimensions."""
        plan, series = self.plan, self.plan.series
        if series is None:
            return list(rows.values())
        index, buckets = plan.dimensions.index(series), series.buckets
        starts = [group[index].key for group in rows if group[index].key is not None]
        if plan.is_on_period(series):
            window = plan.windows[CURRENT]
            if window.start:
                starts.append(buckets.first_of(window.start))
            if window.end:
                # What is still to come has no figure yet, and a zero would look like one.
                today = plan.calendar.today
                is_under_way = (window.start or today) <= today <= window.end
                now = replace(window, end=today, until=plan.calendar.now.replace(tzinfo=None))
                starts.append(buckets.last_of(now if is_under_way else window))
        lines = {_with(group, index, None) for group in rows}
        if len(plan.dimensions) == 1:
            lines = {(Member(None, None),)}
        if not starts:
            return list(rows.values())
        first, last = min(starts), max(starts)
        if len(lines) * (buckets.between(first, last) + 1) > MAX_GROUPS:
            column, descends = self.selection.order[0]
            if column < len(plan.dimensions) or not descends or not plan.question.limit:
                raise too_many_groups()
            return list(rows.values())  # a ranking, in which an empty period has no place
        for start in buckets.every(first, last):
            for line in lines:
                if (group := _with(line, index, start)) not in rows:
                    rows[group] = self._empty_row(group)
        return list(rows.values())

    def _accumulate(self, rows: list[Row]) -> None:
        """A running total goes along time within each other group, or else in the rows' order."""
        plan, width = self.plan, len(self.plan.dimensions)
        running = [
            (width + n, o) for n, o in enumerate(plan.outputs) if o.measure.show == "running"
        ]
        if not running:
            return
        index = plan.time_index
        ordered = rows if index is None else self._sorted(rows, [(index, False)])
        for column, output in running:
            sums: dict[Group, Decimal] = {}
            for row in ordered:
                value = self._value(output, row.values.get(output.era))
                if value is not None:
                    line = () if index is None else _with(row.group, index, None)
                    sums[line] = _EXACT.add(sums.get(line, Decimal(0)), value)
                    row.cells[column] = output.kind.shown(sums[line])
        if index is not None:
            rows[:] = self._sorted(rows, self.selection.order)

    def _sorted(self, rows: list[Row], order: list[tuple[int, bool]]) -> list[Row]:
        """Nulls come last, and the groups' keys break ties."""
        rows = sorted(rows, key=lambda row: [(m.key is None, m.key) for m in row.group])
        for column, descends in reversed(order):
            known = [row for row in rows if row.cells[column] is not None]
            known.sort(key=lambda row: sort_key(row.cells[column]), reverse=descends)
            rows = known + [row for row in rows if row.cells[column] is None]
        return rows


def keys_of(group: Iterable[Member]) -> list[Any]:
    return [member.key for member in group]


def holding(plan: Plan, keys: Sequence[Any], era: int) -> list[Condition]:
    """The conditions under which a row of this period is in the group with these keys."""
    return [
        each.holding(key) for each, key in zip(plan.dimensions, plan.in_era(keys, era), strict=True)
    ]


def _with(group: Group, index: int, start: Any) -> Group:
    return (*group[:index], Member(start, start), *group[index + 1 :])
