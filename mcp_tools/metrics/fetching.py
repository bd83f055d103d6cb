"""Running a plan's statements."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import DataError, transaction
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.metrics import errors, sqlite_functions
from mcp_tools.metrics.conditions import Condition, matches
from mcp_tools.metrics.fragments import Sql, combine
from mcp_tools.metrics.groups import Dimension, Member
from mcp_tools.metrics.plan import CURRENT, PREVIOUS, Plan
from mcp_tools.metrics.statement import Statement, TopGroups
from mcp_tools.runtime.time_limit import TimeLimit
from mcp_tools.tools.base import Call

MAX_GROUPS = 100_000
MAX_TEXT_BYTES = 64 * 1024 * 1024
MAX_PARAMETERS = 30_000  # SQLite takes little more
PIECE = 1000

Group = tuple[Member, ...]


@dataclass
class Fetched:
    """One period's aggregates."""

    groups: dict[Group, list[Any]] = field(default_factory=dict)
    # Those that the database merged over all groups, when it sent only the top ones.
    totals: dict[int, Any] | None = None


@dataclass
class Fetcher:
    call: Call
    plan: Plan
    dimensions: Sequence[Dimension]
    conditions: Sequence[Condition]
    eras: Sequence[int]
    has_empty_groups: bool = True

    @property
    def nothing(self) -> list[Any]:
        return [aggregate.of_nothing for aggregate in self.plan.aggregates]

    @property
    def mergeable(self) -> list[int]:
        """The aggregates whose value for several groups follows from their value for each."""
        nodes = [dimension.node for dimension in self.dimensions]
        return [n for n, each in enumerate(self.plan.aggregates) if each.merges_over(nodes)]

    def groups(self, top: TopGroups | None = None) -> dict[int, Fetched]:
        return self._fetch(self.dimensions, range(len(self.plan.aggregates)), top)

    def totals(self, fetched: dict[int, Fetched]) -> dict[int, list[Any]]:
        """Each period's aggregates over all rows. Groups are merged only where that is exact."""
        known = {}
        for era, each in fetched.items():
            if not self.dimensions:
                known[era] = dict(enumerate(each.groups.get((), self.nothing)))
            else:
                is_whole = each.totals is None
                known[era] = self.merged(each.groups.values()) if is_whole else each.totals or {}
        return self.completed(known)

    def merged(self, groups: Iterable[list[Any]]) -> dict[int, Any]:
        listed, aggregates = list(groups), self.plan.aggregates
        return {n: aggregates[n].merged(values[n] for values in listed) for n in self.mergeable}

    def completed(self, known: dict[int, dict[int, Any]]) -> dict[int, list[Any]]:
        """The database computes, over all rows, the aggregates that are not known."""
        numbers = range(len(self.plan.aggregates))
        if missing := [n for n in numbers if any(n not in each for each in known.values())]:
            for era, each in self._fetch((), missing).items():
                values = each.groups.get(()) or [self.nothing[n] for n in missing]
                known[era] = known[era] | dict(zip(missing, values, strict=True))
        return {era: [each[n] for n in numbers] for era, each in known.items()}

    def statement(
        self, dimensions: Sequence[Dimension], numbers: Sequence[int], eras: Sequence[int]
    ) -> Statement:
        """With two periods, the last key is true in the earlier one, so rows are read only once."""
        plan = self.plan
        keys = [key for dimension in dimensions for key in dimension.sql]
        nodes, conditions = [dimension.node for dimension in dimensions], [*self.conditions]
        if time := plan.time:
            bounds = [plan.windows[era].lookups(time.kind.type) for era in eras]
            is_one_range = len(eras) > 1 and bounds[PREVIOUS]["lt"] == bounds[CURRENT]["gte"]
            ranges = (
                [bounds[CURRENT] | {"gte": bounds[PREVIOUS]["gte"]}] if is_one_range else bounds
            )
            during = combine("OR", [matches(plan.joins, time, **each).sql for each in ranges])
            conditions.append(Condition(during, time.nodes, is_strict=True))
            if len(eras) > 1:
                keys.append(matches(plan.joins, time, lt=bounds[CURRENT]["gte"]).sql)
                nodes += time.nodes
        aggregates = [plan.aggregates[number] for number in numbers]
        return Statement(
            plan.joins, plan.scopes, aggregates, conditions, keys, nodes, self.has_empty_groups
        )

    def _fetch(
        self, dimensions: Sequence[Dimension], numbers: Sequence[int], top: TopGroups | None = None
    ) -> dict[int, Fetched]:
        plan, found = self.plan, {era: Fetched() for era in self.eras}
        aggregates = [plan.aggregates[number] for number in numbers]
        spans, width = [], 0
        for dimension in dimensions:
            spans.append((dimension.read, width, width := width + len(dimension.sql)))
        for eras in self._passes():
            statement = self.statement(dimensions, numbers, eras)
            start = len(statement.keys)
            merged = self.mergeable if top else []
            text = statement.sql_of_top(top, merged) if top else statement.sql(MAX_GROUPS + 1)
            rows = self._execute(text)
            if len(rows) > MAX_GROUPS:
                raise too_many_groups()
            for row in rows:
                group = tuple(read(row[first:after]) for read, first, after in spans)
                cells = zip(aggregates, row[start:], strict=False)
                values = [aggregate.read(plan.joins, value) for aggregate, value in cells]
                found[int(row[width]) if len(eras) > 1 else eras[0]].groups[group] = values
            if top:
                totals = zip(
                    merged, rows[0][start + len(aggregates) :] if rows else (), strict=False
                )
                found[eras[0]].totals = {n: aggregates[n].read(plan.joins, v) for n, v in totals}
        return found

    def _passes(self) -> list[Sequence[int]]:
        """A period of more than a year overlaps the year before, and a row may be in both."""
        if len(self.eras) > 1:
            start, end = self.plan.windows[CURRENT].start, self.plan.windows[PREVIOUS].end
            if start and end and start <= end:
                return [[era] for era in self.eras]
        return [self.eras]

    def _execute(self, statement: Sql) -> list[tuple[Any, ...]]:
        if len(statement.params) > MAX_PARAMETERS:
            raise errors.too_complex()
        connection, rows, size = self.plan.joins.connection, [], 0
        try:
            with _limited(connection, self.call.time_limit) as cursor:
                cursor.execute(statement.text, statement.params)
                while piece := cursor.fetchmany(PIECE):
                    rows += piece
                    size += sum(len(v) for row in piece for v in row if isinstance(v, str))
                    if size > MAX_TEXT_BYTES:
                        raise too_many_groups()
        except DataError:
            raise errors.invalid(_("A number or a date is out of range.")) from None
        return rows


@contextmanager
def one_snapshot(connection: Any) -> Iterator[None]:
    """Groups and totals may take several statements, which must all read the same rows.

    Inside the host's own transaction, that one's isolation holds.
    """
    is_outermost = connection.get_autocommit()
    if connection.vendor == "postgresql":
        with transaction.atomic(using=connection.alias), connection.cursor() as cursor:
            if is_outermost:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield
            transaction.set_rollback(True, using=connection.alias)  # which undoes the settings
    elif is_outermost:
        # Not `atomic`, which takes SQLite's write lock where transactions are immediate.
        connection.connection.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()
    else:
        yield


@contextmanager
def _limited(connection: Any, limit: TimeLimit) -> Iterator[Any]:
    """A cursor whose query ends with the time limit. It is used inside `one_snapshot`."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            sqlite_functions.register(connection.connection)
            # SQLite goes on computing while its rows are fetched.
            with limit.interruptible(connection.connection.interrupt):
                yield cursor
            return
        # Compiling to machine code cannot be interrupted, and takes longer than it saves.
        cursor.execute(
            "SELECT set_config('jit', 'off', true), set_config('statement_timeout', %s, true)",
            [str(int(limit.remaining * 1000) + 1)],
        )
        yield cursor


def too_many_groups() -> ToolError:
    message = _(
        "The question has too many groups. The limit is %(limit)d. Filter it, group it more "
        "coarsely, or ask for the top groups by a plain sum or count."
    )
    return ToolError(message % {"limit": MAX_GROUPS}, "result_too_large")
