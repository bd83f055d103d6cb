"""Filters, as conditions on the rows of the join."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Q, TextField
from django.utils.translation import gettext as _

from mcp_tools.internals.queries import resolved
from mcp_tools.metrics import errors, wording
from mcp_tools.metrics.fragments import Sql, compiled, sql
from mcp_tools.metrics.joins import Joins, Node, guard
from mcp_tools.metrics.names import record_labels
from mcp_tools.metrics.terms import Term
from mcp_tools.reads.filters import compare
from mcp_tools.reads.paths import Path, unknown_lookup
from mcp_tools.reads.values import is_bare_date, parse_as, parse_for
from mcp_tools.tables.columns import Column

_EQUALITIES = ((), ("exact",), ("ne",), ("in",))


@dataclass(frozen=True)
class Condition:
    sql: Sql
    nodes: frozenset[Node]
    # It fails where its node has no row, so that the node can be inner-joined.
    is_strict: bool = False
    label: str = ""
    # The same with records' names for their keys, which takes a query.
    label_with_names: Callable[[], str] | None = field(default=None, compare=False)

    def describe(self) -> str:
        return self.label_with_names() if self.label_with_names else self.label


def conditions_for(joins: Joins, start: Node, filters: dict[str, Any] | None) -> list[Condition]:
    return [_condition(joins, start, name, value) for name, value in (filters or {}).items()]


def matches(joins: Joins, term: Term, **lookups: Any) -> Condition:
    """The term compared with values that have been parsed already, as in `gte=start`."""
    guard(term.reads)
    test = Q(**{f"subject__{lookup}": value for lookup, value in lookups.items()})
    text = compiled(resolved(test, subject=term.as_expression()), joins.connection)
    return Condition(text, term.nodes, is_strict=None not in lookups.values())


def presence(node: Node, is_present: bool = True) -> Condition:
    test = sql("{} IS {}", node.stored(node.remote), "NOT NULL" if is_present else "NULL")
    label = wording.presence(node.label, is_present)
    return Condition(test, frozenset([node]), is_present, label)


def _condition(joins: Joins, start: Node, name: str, value: Any) -> Condition:
    node, path = joins.find(start, name)
    lookup = path.rest[-1] if path.rest else "exact"
    is_null = None
    if path.rest == ("isnull",):
        is_null = parse_as("boolean", value, name)
    elif value is None and path.rest in ((), ("exact",), ("ne",)):
        is_null = lookup == "exact"
    if is_null is not None and (target := joins.target(node, path)):
        return presence(target, not is_null)

    column, subject = path.column, node.label
    if column:
        subject = node.describe(column)
    elif path.hops[-1][1].tag_name and all(isinstance(item, str) for item in _values(value)):
        column = path.hops[-1][1].tag_name
    elif len(node.table.key) == 1:
        column = node.table.key[0]
    else:
        raise unknown_lookup(path, ["isnull"])
    test = compare(replace(path, column=column, table=node.table), column, value)
    _check_choices(path, column, value)
    guard([(node, column)])
    cell = node.cell(column).as_expression(TextField() if column.is_masked else column.value_field)
    text = compiled(resolved(test, **{column.alias: cell}), joins.connection)
    if is_null is not None:
        label = wording.emptiness(subject, is_null)
        return Condition(text, frozenset([node]), not is_null, label)
    label = wording.comparison(subject, path.rest, _shown(path, column, value))
    is_strict = lookup not in ("ne", "isnull") and value is not None
    condition = Condition(text, frozenset([node]), is_strict, label)
    if path.rest not in _EQUALITIES:
        return condition
    if [column] == node.table.key:
        records, attname = node, column.field.attname
    elif column.field.is_relation and (target := joins.target(node, path)):
        records, attname = target, target.remote
    else:
        return condition

    def with_names() -> str:
        names = record_labels(
            records.table, attname, [parse_for(column, v) for v in _values(value)]
        )
        return wording.comparison(records.singular, path.rest, names)

    return replace(condition, label_with_names=with_names)


def _values(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _names_a_choice(path: Path, column: Column) -> bool:
    return bool(column.choices) and path.rest in _EQUALITIES


def _check_choices(path: Path, column: Column, value: Any) -> None:
    """A misspelt choice would match no row, and the figure would be a plausible zero."""
    if not _names_a_choice(path, column) or column.type == "json":
        return
    stored = [choice for choice, _label in column.choices]
    for item in _values(value):
        if item not in (None, "") and parse_for(column, item) not in stored:
            message = _("“%(name)s” is not a choice of “%(field)s”.")
            raise errors.unknown(message, str(item), map(str, stored), field=column.name)


def _shown(path: Path, column: Column, value: Any) -> list[Any]:
    if column.type in ("date", "datetime"):
        return [parse_as("date", v, path.name) if is_bare_date(v) else v for v in _values(value)]
    if not _names_a_choice(path, column) or column.type == "json":
        return _values(value)
    labels = dict(column.choices)
    return [item and labels.get(parse_for(column, item), item) for item in _values(value)]
