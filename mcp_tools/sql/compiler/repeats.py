"""Sums, averages and counts over rows that a join repeats.

The keys show where that cannot happen. Everywhere else the query counts the rows as it adds them
up, and raises an error if one comes twice. So it is refused only if its figure would be wrong.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mcp_tools.errors import ToolError
from mcp_tools.sql import errors
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.scopes import Scope
from mcp_tools.sql.compiler.values import (
    ROW_NUMBER,
    ExtraColumns,
    Grain,
    Lineage,
    Output,
    Repetition,
    Source,
    Sql,
)


@dataclass
class Tally:
    """The rows that one aggregate takes together."""

    scope: Scope
    written: str
    condition: str  # which rows count
    groups: Sequence[Sql]  # those of the GROUP BY, or of the window's PARTITION BY
    is_window: bool

    def guarded(self, aggregate: str, addends: Iterable[frozenset[Grain]]) -> str:
        """The aggregate's SQL, made to fail if a row is repeated. No addends: it counts rows."""
        scope, keys = self.scope, [group.key for group in self.groups]
        if scope.context.allows_repeats:
            return aggregate
        suspects = [(_repeating_join(scope, term, keys), term) for term in _own(scope, addends)]
        for join, term in sorted(suspects, key=lambda suspect: suspect[0]):
            aggregate = self._guard(aggregate, join, [term]) if join else aggregate
        if not suspects and scope.facts.joined:
            # A count of the joined rows is that of some table's rows, unless all are repeated.
            terms = [source.grains() for source in scope.sources]
            joins = [_repeating_join(scope, term, keys) for term in terms]
            aggregate = self._guard(aggregate, joins[0], terms) if all(joins) else aggregate
        return aggregate

    def _guard(self, aggregate: str, join: str, terms: list[frozenset[Grain]]) -> str:
        context = self.scope.context
        error = _error(self.written, terms, join)
        identities = [_identity(context, term) for term in terms]
        if not all(identities):
            raise error
        self.scope.may_fail()
        if error.message not in (messages := [alarm.message for alarm in context.alarms]):
            context.alarms.append(error)
            messages.append(error.message)
        test = " AND ".join(map(self._is_repeated, identities))
        # Neither database can raise an error at will, but both quote a text that they cannot read.
        alarm = f"CASE WHEN {test} THEN '{errors.ALARM}{messages.index(error.message)}' END"
        fails = context.pick(f"json_extract('0', {alarm})", f"CAST({alarm} AS integer)")
        return f"CASE WHEN {fails} IS NULL THEN {aggregate} END"

    def _is_repeated(self, row: str) -> str:
        if not self.is_window:
            kept = f" FILTER (WHERE {self.condition})" if self.condition else ""
            return f"count({row}){kept} > count(DISTINCT {row}){kept}"
        # Not a FILTER, in which PostgreSQL allows no aggregate even for a window.
        kept = f"CASE WHEN {self.condition} THEN {row} END" if self.condition else row
        partition = ", ".join([*map(str, self.groups), row])
        return f"count({kept}) OVER (PARTITION BY {partition}) > 1"


def is_grouped_by_row(scope: Scope, value: Lineage) -> bool:
    """Whether the GROUP BY has the key of each row that the value comes from."""
    grains = frozenset().union(*value.addends)
    is_plain = bool(grains) and not scope.has_grouping_sets
    return is_plain and all(_key_among(grain, scope.groups) for grain in grains)


def repetition_of(
    scope: Scope, value: Sql, groups: Sequence[Sql] | None, extras: ExtraColumns
) -> Repetition | None:
    """How a sub-query's column repeats. `groups` tell its rows apart, if they are merged."""
    if len(scope.sources) == 1 and not scope.expands_rows and groups is not None:
        return None
    for term in _own(scope, value.lineage.addends):
        if groups is None:
            join = _repeating_join(scope, term, []) or scope.expands_rows
        elif all(_key_among(grain, groups) for grain in term):
            known = scope.facts.decided_by([], [grain.source for grain in term])
            is_split = not all(scope.facts.decides(known, group) for group in groups)
            join = _repeating_join(scope, term, []) if is_split else ""
        else:
            continue
        if join:
            return _repetition(scope.context, join, term, extras)
    return None


def _repetition(
    context: Context, join: str, term: frozenset[Grain], extras: ExtraColumns
) -> Repetition:
    if any(grain.repetition and not grain.repetition.identify for grain in term):
        return Repetition(join)
    return Repetition(join, lambda: extras.add(_identity(context, term)))


def _own(scope: Scope, addends: Iterable[frozenset[Grain]]) -> list[frozenset[Grain]]:
    """Without an enclosing query's rows, and without a part of a row that is there whole."""
    terms = [
        frozenset(
            grain
            for grain in term
            if grain.source in scope.sources
            and not (grain.repetition and Grain(grain.source) in term)
        )
        for term in addends
    ]
    return sorted(filter(None, terms), key=lambda term: sorted(g.source.alias for g in term))


def _repeating_join(scope: Scope, term: frozenset[Grain], keys: list[str]) -> str:
    """The title of a table that may have several rows for one of the term's."""
    if inner := [grain.repetition.join for grain in term if grain.repetition]:
        return min(inner)
    if len(term) == len(scope.sources):
        return ""
    known = scope.facts.decided_by(keys, [grain.source for grain in term])
    return next((source.title for source in scope.sources if source.alias not in known), "")


def _identity(context: Context, term: frozenset[Grain]) -> str:
    """SQL that tells the term's rows apart, or nothing if there is none."""
    parts = []
    for grain in term:
        if grain.repetition is None:
            key = _key_column(grain.source)
            parts.append(grain.source.read(key).text if key else _row_number(grain.source))
        elif grain.repetition.identify:
            parts.append(grain.source.key_of(grain.repetition.identify()))
        else:
            return ""
    if len(parts) == 1:
        return parts[0]
    quoted = " || ',' || ".join(f"quote({part})" for part in sorted(parts))
    return context.pick(f"({quoted})", f"ROW({', '.join(sorted(parts))})")


def _key_column(source: Source) -> Output | None:
    key = source.table.key if source.table else []
    return next((o for o in source.outputs if o.origin and [o.origin.column] == key), None)


def _key_among(grain: Grain, groups: Sequence[Sql]) -> bool:
    key = _key_column(grain.source)
    return any(key and group.text == grain.source.key_of(key.sql_name) for group in groups)


def _row_number(source: Source) -> str:
    source.is_numbered = True
    return source.key_of(ROW_NUMBER)


def _error(written: str, terms: list[frozenset[Grain]], join: str) -> ToolError:
    titles = sorted({grain.source.title for grain in terms[0]})
    repeated = "every table" if len(terms) > 1 else " and ".join(titles)
    return ToolError(
        f"{written} would take some rows more than once: the join to {join} repeats rows of "
        f"{repeated}. To take each row once, aggregate {join} in a sub-query before joining it, "
        "filter with EXISTS instead of the join, or count DISTINCT keys. If a row is meant to "
        "count once for each joined row, as a product's price does for each sale, ask again with "
        "allow_repeats.",
        "repeated_rows",
    )
