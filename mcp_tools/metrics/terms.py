"""Values of one row of the join: a column, or a Django expression over columns."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from django.core.exceptions import FieldError, ValidationError
from django.db import NotSupportedError, models
from django.db.models import ExpressionWrapper, F, Q, Value
from django.db.models.expressions import CombinedExpression, RawSQL
from django.utils.translation import gettext as _

from mcp_tools.internals.queries import resolved
from mcp_tools.metrics import errors, wording
from mcp_tools.metrics.fragments import Sql, combine, compiled, sql
from mcp_tools.metrics.joins import Joins, Node, guard, label_of
from mcp_tools.metrics.kinds import SYMBOLS, Kind, kind_of, kind_of_constant, kind_of_field
from mcp_tools.reads.paths import unknown_lookup
from mcp_tools.tables.columns import Column
from mcp_tools.tables.refusals import converted_value, masked_value

_FIELDS: dict[str, Any] = {
    "integer": models.BigIntegerField(),
    "decimal": models.DecimalField(),
    "float": models.FloatField(),
    "duration": models.DurationField(),
}
COMPUTED_PLACES = 8


@dataclass(frozen=True)
class Term:
    sql: Sql
    kind: Kind
    field: Any  # for Django, when the term is part of one of its expressions
    label: str = ""
    reads: tuple[tuple[Node, Column | None], ...] = ()
    column: Column | None = None  # if the term is just that

    @property
    def nodes(self) -> frozenset[Node]:
        return frozenset(node for node, _column in self.reads)

    def as_expression(self) -> RawSQL:
        return self.sql.as_expression(self.field)


def column_term(joins: Joins, node: Node, column: Column) -> Term:
    """A column whose values the database may work with."""
    if column.is_masked:
        raise masked_value(column, node.table)
    if column.is_converted:
        raise converted_value(column)
    cell, kind = node.cell(column), kind_of(column)
    if joins.is_sqlite and kind.type == "decimal" and column.annotation:
        cell = sql("CAST(ROUND({}, {}) AS NUMERIC)", cell, max(kind.places, COMPUTED_PLACES))
    return Term(cell, kind, column.value_field, label_of(column), ((node, column),), column)


def as_number(joins: Joins, term: Term) -> Sql:
    """A duration is counted in microseconds, as SQLite stores it."""
    if term.kind.type == "duration" and not joins.is_sqlite:
        return sql("(EXTRACT(EPOCH FROM {}) * 1000000)", term.sql)
    return term.sql


class Terms:
    """Compiles expressions whose paths begin at one node, through what the caller may see."""

    def __init__(self, joins: Joins, start: Node) -> None:
        self.joins, self.start = joins, start

    def term(self, expression: Any) -> Term:
        if type(expression) is F:
            return self.column(expression.name)  # type: ignore[attr-defined]
        if isinstance(expression, Q):
            return self._condition(expression)
        if isinstance(expression, ExpressionWrapper):
            return self.term(expression.get_source_expressions()[0])
        kind = kind_of_constant(expression.value) if isinstance(expression, Value) else None
        if kind and kind.type != "duration":
            digits = format(Decimal(str(expression.value)), "f")
            return Term(Sql(f"({digits})"), kind, _FIELDS[kind.type], digits)
        if isinstance(expression, CombinedExpression) and expression.connector in SYMBOLS:
            left, right = self.term(expression.lhs), self.term(expression.rhs)
            return self._arithmetic(left, expression.connector, right)
        parts: list[Term] = []
        return self._by_django(self._rewritten(expression, parts), parts)

    def column(self, name: str) -> Term:
        node, path = self.joins.find(self.start, name)
        if path.rest:
            raise unknown_lookup(path, [])
        column = path.column or (node.table.key[0] if len(node.table.key) == 1 else None)
        if column is None:
            raise errors.invalid(_("“%(name)s” is a relation. Name one of its fields."), name=name)
        return column_term(self.joins, node, column)

    def _arithmetic(self, left: Term, operator: str, right: Term) -> Term:
        label = f"({left.label} {SYMBOLS[operator]} {right.label})"
        types = (left.kind.type, right.kind.type)
        if (operator == "-" and types in (("date", "date"), ("datetime", "datetime"))) or (
            operator in "+-" and types == ("datetime", "duration")
        ):
            both = CombinedExpression(left.as_expression(), operator, right.as_expression())
            return replace(self._by_django(both, [left, right]), label=label)
        kind = left.kind.combined(operator, right.kind, label)
        a, b = as_number(self.joins, left), as_number(self.joins, right)
        if not self.joins.is_sqlite:
            # Whole numbers would overflow, and their division would be cut.
            a = sql("CAST({} AS numeric)", a) if types == ("integer", "integer") else a
            value = sql(
                "({} {} {})", a, operator, sql("NULLIF({}, 0)", b) if operator == "/" else b
            )
            if kind.type == "duration":
                value = sql("({} * INTERVAL '1 microsecond')", value)
        else:
            value = sql("{} {} {}", sql("1.0 * {}", a) if operator == "/" else a, operator, b)
            if kind.type == "duration" or (kind.type == "decimal" and kind.is_exact):
                value = sql("ROUND({}, {})", value, kind.places)  # SQLite has only floats
            value = sql("CAST({} AS NUMERIC)", value)
        return Term(value, kind, _FIELDS[kind.type], label, left.reads + right.reads)

    def _condition(self, condition: Q) -> Term:
        """A negation holds where its operand is null, as it does in the ORM."""
        parts = [
            self._lookup(*child) if isinstance(child, tuple) else self.term(child)
            for child in condition.children
        ]
        if condition.connector not in (Q.AND, Q.OR):
            raise unsupported(condition.connector)
        test = combine(condition.connector, [part.sql for part in parts])
        if condition.negated:
            test = sql("({}) IS NOT TRUE", test)
        reads = tuple(read for part in parts for read in part.reads)
        label = wording.logic(
            [part.label for part in parts], condition.connector, condition.negated
        )
        return Term(sql("({})", test), Kind("boolean"), models.BooleanField(), label, reads)

    def _lookup(self, name: str, value: Any) -> Term:
        node, path = self.joins.find(self.start, name)
        if path.rest == ("isnull",) or (value is None and path.rest in ((), ("exact",))):
            is_null = value is None or bool(value)
            if target := self.joins.target(node, path):
                node, cell = target, target.stored(target.remote)
                label = wording.presence(target.label, not is_null)
            else:
                assert path.column
                cell = node.cell(path.column)
                guard([(node, path.column)])
                label = wording.emptiness(node.describe(path.column), is_null)
            test = sql("{} IS {}", cell, "NULL" if is_null else "NOT NULL")
            return Term(test, Kind("boolean"), models.BooleanField(), label, ((node, None),))
        subject = self.column(name.removesuffix("".join(f"__{part}" for part in path.rest)))
        parts = [subject]
        lookup = Q(**{"__".join(["subject", *path.rest]): self._rewritten(value, parts)})
        term = self._by_django(lookup, parts, subject=subject.as_expression())
        choices = dict(subject.column.choices) if subject.column else {}
        values = list(value) if isinstance(value, list | tuple | set) else [value]
        shown = [part.label for part in parts[1:]] or [
            choices.get(item, item) if choices else item for item in values
        ]
        field = node.describe(subject.column) if subject.column else subject.label
        return replace(term, label=wording.comparison(field, path.rest, shown))

    def _rewritten(self, expression: Any, parts: list[Term]) -> Any:
        """The same expression, with our SQL in the place of its columns and its arithmetic."""
        if isinstance(expression, list | tuple):
            return [self._rewritten(item, parts) for item in expression]
        if not hasattr(expression, "resolve_expression"):
            return expression
        is_arithmetic = isinstance(expression, CombinedExpression) and (
            expression.connector in SYMBOLS
        )
        if type(expression) is F or isinstance(expression, Q) or is_arithmetic:
            parts.append(self.term(expression))
            return parts[-1].as_expression()
        refused = (models.Subquery, RawSQL, models.Aggregate, models.Window)
        if isinstance(expression, refused) or not isinstance(expression, models.Expression):
            raise unsupported(type(expression).__name__)
        copy = expression.copy()
        copy.set_source_expressions(self._rewritten(expression.get_source_expressions(), parts))
        return copy

    def _by_django(self, expression: Any, parts: list[Term], **names: Any) -> Term:
        try:
            ready = resolved(expression, **names)
            field, text = ready.output_field, compiled(ready, self.joins.connection)
        except (FieldError, NotSupportedError, TypeError, ValidationError, ValueError) as error:
            raise errors.invalid("%(error)s", error=error) from None
        if re.search(r"\bSELECT\b", text.text, re.IGNORECASE):
            raise unsupported("SELECT")
        kind = kind_of_field(field)
        if alike := [part.kind for part in parts if part.kind.type == kind.type]:
            kind = replace(alike[0], places=max(each.places for each in alike))
        kind = replace(kind, is_exact=kind.type != "decimal")
        label = ", ".join(part.label for part in parts if part.label)
        reads = tuple(read for part in parts for read in part.reads)
        return Term(sql("({})", text), kind, field, label, reads)


def unsupported(what: str) -> Exception:
    message = _("A metric is made of fields, functions and aggregates. It cannot hold %(what)s.")
    return errors.invalid(message, what=what)
