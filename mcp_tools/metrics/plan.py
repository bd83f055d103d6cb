"""A question with every name looked up, and all refused that would give a wrong figure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.metrics import catalog, errors
from mcp_tools.metrics.arguments import Measure, Period, Question
from mcp_tools.metrics.conditions import conditions_for
from mcp_tools.metrics.figures import Figure
from mcp_tools.metrics.groups import Dimension, Times, dimension_for
from mcp_tools.metrics.joins import Joins
from mcp_tools.metrics.kinds import PERCENT, Kind
from mcp_tools.metrics.lifetime import check_obeys
from mcp_tools.metrics.measures import Measures
from mcp_tools.metrics.scopes import Scopes
from mcp_tools.metrics.terms import Term, Terms
from mcp_tools.metrics.timeline import Buckets, Window, earlier_window, window_of
from mcp_tools.periods import Calendar
from mcp_tools.policy.access import Access
from mcp_tools.tables.refusals import mixed_currencies

CURRENT, PREVIOUS = 0, 1


@dataclass(frozen=True, eq=False)
class Output:
    """One of the result's measure columns."""

    name: str
    measure: Measure
    figure: Figure
    era: int = CURRENT

    @property
    def kind(self) -> Kind:
        if self.measure.show == "share":
            return Kind("decimal", is_exact=False, unit=PERCENT)
        return self.figure.kind


class Plan:
    def __init__(self, access: Access, question: Question) -> None:
        self.question, self.calendar = question, Calendar(access.caller)
        self.joins = joins = Joins(access, catalog.find_model(access, question.model))
        self.scopes = Scopes()
        self.conditions = [
            condition
            for filters in (question.filters, *(question.more_filters or ()))
            for condition in conditions_for(joins, joins.root, filters)
        ]
        self.dimensions = [
            dimension_for(joins, self.calendar, name.strip()) for name in question.by or ()
        ]
        period = Period(name=question.period) if isinstance(question.period, str) else None
        self.period = period or (question.period if isinstance(question.period, Period) else None)
        self.time_field, self.time = self._time()
        # Whether the period is about the date that the model's periods are about anyway.
        self.is_usual_time = bool(self.time) and (
            self.time_field == catalog.time_field(access, joins.root.table)
        )
        self.windows = self._windows()
        self.aligned = self._aligned()

        self._asked = asked = [
            Measure.model_validate({"measure": each.strip() or "?"})
            if isinstance(each, str)
            else each
            for each in question.measures
        ]
        self.measures = Measures(joins, asked)
        self.aggregates = self.measures.aggregates
        figures = [(measure, self.measures.figure(measure)) for measure in asked]
        self.outputs = [Output(measure.name, measure, figure) for measure, figure in figures]
        if question.compare:
            self.outputs += [
                Output(f"{measure.name}:previous", measure, figure, PREVIOUS)
                for measure, figure in figures
            ]
        self.columns = [each.name for each in self.dimensions] + [o.name for o in self.outputs]
        self._check()

    @property
    def eras(self) -> range:
        return range(2 if self.question.compare else 1)

    @property
    def series(self) -> Times | None:
        """The dimension that makes the result a time series."""
        times = [each for each in self.dimensions if isinstance(each, Times)]
        return times[0] if len(times) == 1 else None

    @property
    def time_index(self) -> int | None:
        """The position of the one dimension that is a date."""
        dates = [n for n, each in enumerate(self.dimensions) if each.kind.type in catalog.DATES]
        return dates[0] if len(dates) == 1 else None

    def keep_only(self, output: Output) -> Output:
        """Forget the aggregates of all other measures."""
        self.measures = Measures(self.joins, self._asked)
        self.aggregates = self.measures.aggregates
        return replace(output, figure=self.measures.figure(output.measure))

    def in_era(self, keys: Sequence[Any], era: int) -> list[Any]:
        """A group's keys as the rows of this period have them."""
        moved = list(keys)
        for index, (buckets, steps) in self.aligned.items() if era == PREVIOUS else ():
            moved[index] = keys[index] and buckets.shifted(keys[index], -steps)
        return moved

    def adds_up(self, figure: Figure) -> bool:
        nodes = [dimension.node for dimension in self.dimensions]
        parts = (self.aggregates[number] for number in figure.aggregates)
        return figure.is_linear and all(part.adds_up_over(nodes) for part in parts)

    def is_on_period(self, dimension: Dimension) -> bool:
        return bool(self.time and dimension.term.reads == self.time.reads)

    def _time(self) -> tuple[str, Term | None]:
        if self.period is None:
            if self.question.compare:
                raise errors.invalid(_("A comparison needs a period with a start and an end."))
            return "", None
        table = self.joins.root.table
        name = self.period.field or catalog.time_field(self.joins.access, table)
        term = Terms(self.joins, self.joins.root).column(name) if name else None
        if name is None or term is None or term.kind.type not in catalog.DATES:
            message = _(
                "Say which date the period is about, as in "
                '{"field": "…", "name": "last_month"}. It may be a path to a related date.'
            )
            raise errors.unknown(message, name or "", catalog.date_fields(table))
        return name, term

    def _windows(self) -> list[Window]:
        if self.period is None or self.time is None:
            return []
        window, compare = window_of(self.calendar, self.period), self.question.compare
        if not compare:
            return [window]
        type = self.time.kind.type
        return [window, earlier_window(self.calendar, self.period, window, compare, type)]

    def _aligned(self) -> dict[int, tuple[Buckets, int]]:
        """The dimensions that are the period's own date, and how far the earlier one lies back."""
        found: dict[int, tuple[Buckets, int]] = {}
        for index, dimension in enumerate(self.dimensions):
            if self.question.compare and self.is_on_period(dimension):
                buckets = getattr(dimension, "buckets", Buckets(self.calendar, "day"))
                if found or (not isinstance(dimension, Times) and dimension.kind.type != "date"):
                    message = _("To compare, group by the period's date once, and with a bucket.")
                    raise errors.invalid(message)
                now, then = (buckets.first_of(each.start) for each in self.windows if each.start)
                found[index] = (buckets, buckets.between(then, now))
        return found

    def _check(self) -> None:
        for name in self.columns:
            if self.columns.count(name) > 1:
                message = _("Two columns are named “%(name)s”. Name a measure with `as`.")
                raise errors.invalid(message, name=name)
        grouped = {read for dimension in self.dimensions for read in dimension.term.reads}
        for node, column in grouped:
            if column and column.currency and (node, column.currency) not in grouped:
                raise mixed_currencies(column)
        narrowed = {dimension.node for dimension in self.dimensions}.union(
            *(each.nodes for each in self.conditions), self.time.nodes if self.time else ()
        )
        for aggregate in self.aggregates:
            check_obeys(aggregate, narrowed, self.is_usual_time)
        for output in self.outputs:
            if output.measure.show and not self.adds_up(output.figure):
                raise does_not_add_up(output)


def does_not_add_up(output: Output) -> ToolError:
    message = _(
        "“%(name)s” cannot be a share or a running total, because it does not add up over these "
        "groups. Either it is no sum or count, or one row can be in several groups."
    )
    return ToolError(message % {"name": output.name}, "not_additive")
