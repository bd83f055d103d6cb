"""What the database computes. Every measure is worked out from these, in Python."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from typing import Any, Literal

from mcp_tools.metrics.conditions import Condition
from mcp_tools.metrics.fragments import Sql, combine, sql
from mcp_tools.metrics.joins import Joins, Node
from mcp_tools.metrics.kinds import WIDE, fetched
from mcp_tools.metrics.terms import Term, as_number

Function = Literal["count", "sum", "min", "max", "distinct", "lower_median", "upper_median"]
ZERO = Decimal(0)
# A decimal with no more digits than this fits one of SQLite's integers.
INTEGER_DIGITS = 18


@dataclass(frozen=True)
class Aggregate:
    function: Function
    term: Term | None  # none to count rows
    grain: Node  # each of its rows is taken once
    conditions: tuple[Condition, ...] = ()  # which hold for it alone
    is_currency: bool = False  # only asked whether it is one value, so that any order will do

    @property
    def nodes(self) -> set[Node]:
        return {self.grain, *(self.term.nodes if self.term else ())}

    @property
    def minds_repeats(self) -> bool:
        return self.function not in ("min", "max", "distinct")

    @property
    def is_count(self) -> bool:
        return self.function in ("count", "distinct")

    @property
    def of_nothing(self) -> Decimal | None:
        return ZERO if self.is_count or self.function == "sum" else None

    def adds_up_over(self, groups: Iterable[Node]) -> bool:
        return self.function in ("count", "sum") and all(map(self.grain.determines, groups))

    def merges_over(self, groups: Iterable[Node]) -> bool:
        """Whether its value for several groups together follows from its value for each."""
        if self.function not in ("min", "max"):
            return self.adds_up_over(groups)
        assert self.term
        return self.is_currency or self.term.kind.type != "text"  # only the database sorts text

    def merged(self, values: Iterable[Any]) -> Any:
        present = [value for value in values if value is not None]
        if self.function in ("min", "max"):
            return (min if self.function == "min" else max)(present, default=None)
        return reduce(WIDE.add, present, ZERO)

    def value(self, joins: Joins) -> Sql:
        """What is aggregated. It is null where the grain has no row."""
        is_there = self.grain.stored(self.grain.remote) if self.grain.parent else Sql("1")
        if self.term is None:
            return is_there
        value = as_number(joins, self.term)
        if scale := self.scale(joins):
            value = sql("CAST(ROUND({} * {}) AS INTEGER)", value, 10**scale)
        if self.grain.parent and not (self.term.column and self.term.nodes == {self.grain}):
            return sql("CASE WHEN {} IS NOT NULL THEN {} END", is_there, value)
        return value

    def scale(self, joins: Joins) -> int:
        """SQLite adds a stored decimal exactly as a whole number of, for instance, cents."""
        if not (joins.is_sqlite and self.function == "sum" and self.term and self.term.column):
            return 0
        digits = getattr(self.term.field, "max_digits", None) or INTEGER_DIGITS + 1
        return self.term.kind.places if self.term.kind.is_exact and digits <= INTEGER_DIGITS else 0

    def is_text_in_sql(self, joins: Joins) -> bool:
        is_decimal = self.function == "sum" and self.term and self.term.kind.type == "decimal"
        return bool(joins.is_sqlite and is_decimal and not self.scale(joins))

    def call(self, joins: Joins, value: Sql, conditions: Sequence[Condition] = ()) -> Sql:
        if self.function.endswith("median"):
            is_upper = self.function == "upper_median"
            # Not percentile_cont, which works in floats.
            fraction = "0.500000000001" if is_upper else "0.5"
            call = (
                sql("copilot_middle({}, {})", value, int(is_upper))
                if joins.is_sqlite
                else sql("percentile_disc({}) WITHIN GROUP (ORDER BY {})", fraction, value)
            )
        elif self.function == "distinct":
            call = sql("COUNT(DISTINCT {})", value)
        elif self.is_text_in_sql(joins):
            call = sql("copilot_decimal_sum({})", value)
        else:
            call = sql("{}({})", self.function.upper(), "*" if value == Sql("1") else value)
        return only_where(call, conditions)

    def null(self, joins: Joins) -> Sql:
        """PostgreSQL would take an untyped null in a union for text."""
        is_number = self.is_count or (self.term and self.term.kind.is_quantity)
        if is_number or not self.term:
            return Sql("CAST(NULL AS integer)")
        is_text = self.term.field.get_internal_type() in ("CharField", "TextField")
        type = "text" if is_text else self.term.field.cast_db_type(joins.connection)
        return sql("CAST(NULL AS {})", type)

    def read(self, joins: Joins, value: Any) -> Any:
        if value is None:
            return self.of_nothing
        if self.is_count or not self.term:
            return Decimal(value)
        if scale := self.scale(joins):
            return Decimal(value).scaleb(-scale)
        return fetched(self.term.kind, self.term.field, value, joins.connection)


def only_where(call: Sql, conditions: Sequence[Condition]) -> Sql:
    if not conditions:
        return call
    return sql("{} FILTER (WHERE {})", call, combine("AND", [each.sql for each in conditions]))
