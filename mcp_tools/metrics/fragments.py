"""Pieces of SQL, each with its own parameters."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import EmptyResultSet, FullResultSet
from django.db.models.expressions import RawSQL

from mcp_tools.internals.queries import expression_sql


@dataclass(frozen=True)
class Sql:
    text: str
    params: tuple[Any, ...] = ()

    def as_expression(self, field: Any) -> RawSQL:
        return RawSQL(self.text, self.params, field)


TRUE, FALSE = Sql("1 = 1"), Sql("1 = 0")


def sql(template: str, *parts: Sql | str | int) -> Sql:
    """Fill each `{}` in turn. A part that is not `Sql` must never come from a question."""
    texts = [part.text if isinstance(part, Sql) else part for part in parts]
    params = tuple(value for part in parts if isinstance(part, Sql) for value in part.params)
    return Sql(template.format(*texts), params)


def join(separator: str, parts: Iterable[Sql | str]) -> Sql:
    listed = list(parts)
    return sql(separator.join(["{}"] * len(listed)), *listed)


def combine(connector: str, conditions: list[Sql]) -> Sql:
    """Join conditions as a balanced tree, because SQLite limits an expression's depth."""
    if len(conditions) <= 1:
        return conditions[0] if conditions else TRUE if connector == "AND" else FALSE
    half = len(conditions) // 2
    left, right = combine(connector, conditions[:half]), combine(connector, conditions[half:])
    return sql("({}) {} ({})", left, connector, right)


def compiled(expression: Any, connection: Any) -> Sql:
    try:
        text, params = expression_sql(expression, connection)
    except EmptyResultSet:
        return FALSE
    except FullResultSet:
        return TRUE
    return Sql(text, tuple(params))
