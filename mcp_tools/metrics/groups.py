"""What a question is grouped by."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from mcp_tools.metrics import errors, wording
from mcp_tools.metrics.conditions import Condition, matches
from mcp_tools.metrics.fragments import Sql, sql
from mcp_tools.metrics.joins import Joins, Node
from mcp_tools.metrics.kinds import Kind, fetched, kind_of_field
from mcp_tools.metrics.names import name_of, naming_columns, record_label, record_labels
from mcp_tools.metrics.terms import Term, column_term
from mcp_tools.metrics.timeline import Buckets, Window
from mcp_tools.periods import DAY, MONTHS_IN, Calendar
from mcp_tools.reads.paths import unknown_lookup
from mcp_tools.reads.values import parse_as
from mcp_tools.tables.columns import Column
from mcp_tools.writes.labels import MAX_LABEL_CHARS


class Member(NamedTuple):
    """One group's value in one dimension. The two differ only for a relation."""

    key: Any
    cell: Any


@dataclass(eq=False)
class Dimension:
    """A column's values."""

    joins: Joins
    name: str
    label: str
    node: Node
    term: Term

    @property
    def kind(self) -> Kind:
        """That of its cells."""
        return self.term.kind

    @property
    def sql(self) -> list[Sql]:
        if self.joins.is_sqlite and self.kind.type == "decimal" and self.kind.is_exact:
            return [sql("CAST(ROUND({}, {}) AS NUMERIC)", self.term.sql, self.kind.places)]
        return [self.term.sql]

    def read(self, values: Sequence[Any]) -> Member:
        key = self._read(self.kind, values[0])
        return Member(key, key)

    def holding(self, key: Any) -> Condition:
        """The rows of the group with this key."""
        return matches(self.joins, replace(self.term, sql=self.sql[0]), exact=key)

    def parse(self, key: Any) -> Any:
        """A key that has been to a client and back."""
        kind: Any = self.term.kind.type
        if key is None or kind != "text":
            return key if key is None else parse_as(kind, key, self.name)
        try:
            return self.term.field.to_python(parse_as(kind, key, self.name))
        except ValidationError as error:
            raise errors.invalid("%(error)s", error=" ".join(error.messages)) from None

    def describe(self, key: Any) -> str:
        """The group with this key, as a condition in words."""
        if key is None:
            return wording.emptiness(self.label, True)
        choices = dict(self.term.column.choices) if self.term.column else {}
        return wording.comparison(self.label, (), [choices.get(key, key)])

    def format(self) -> dict[str, Any]:
        found: dict[str, Any] = {"label": capfirst(self.label), "role": "group"}
        if column := self.term.column:
            found["field"] = f"{name_of(self.node.table)}.{column.name}"
            if column.choices:
                found["choices"] = {str(value): str(label) for value, label in column.choices}
        return found

    def _read(self, kind: Kind, value: Any) -> Any:
        if value is None:
            return None
        return kind.shown(fetched(kind, self.term.field, value, self.joins.connection))


@dataclass(eq=False)
class Records(Dimension):
    """Related rows, each by its key and with its label."""

    key: Column

    @property
    def kind(self) -> Kind:
        return Kind("text")

    @property
    def sql(self) -> list[Sql]:
        texts = [self.node.cell(column) for column in self._naming]
        return [self.term.sql, *(self._cut(text) for text in texts)]

    def __post_init__(self) -> None:
        self._naming = naming_columns(self.node.table)

    def read(self, values: Sequence[Any]) -> Member:
        key = self._read(self.term.kind, values[0])
        return Member(key, None if key is None else record_label(key, values[1:]))

    def describe(self, key: Any) -> str:
        if key is None:
            return wording.presence(self.label, False)
        labels = record_labels(self.node.table, self.key.field.attname, [key])
        return wording.comparison(self.label, (), labels)

    def format(self) -> dict[str, Any]:
        model = name_of(self.node.table)
        found = {"label": capfirst(self.label), "role": "group", "kind": "relation", "model": model}
        if self.node.parent and self.node.is_shared and not self.node.parent.is_link:
            key = self.node.parent.field(self.node.local).name
            return found | {"field": f"{name_of(self.node.parent.table)}.{key}"}
        return found | {"field": f"{model}.{self.key.name}"}

    def _cut(self, text: Sql) -> Sql:
        is_long = any(isinstance(column.field, models.TextField) for column in self._naming)
        return sql("SUBSTR({}, 1, {})", text, 4 * MAX_LABEL_CHARS) if is_long else text


@dataclass(eq=False)
class Times(Dimension):
    """A date's hours, days, months or other buckets, in the caller's zone."""

    buckets: Buckets

    @property
    def kind(self) -> Kind:
        return Kind("datetime" if self.buckets.unit == "hour" else "date")

    @property
    def sql(self) -> list[Sql]:
        value, unit, calendar = self.term.sql, self.buckets.unit, self.buckets.calendar
        is_zoned = self.term.kind.type == "datetime" and settings.USE_TZ
        zone = Sql("%s", (timezone.get_current_timezone_name(),))
        if self.joins.is_sqlite:
            if is_zoned:
                stored = Sql("%s", (self.joins.connection.timezone_name,))
                function = "copilot_hour_start" if unit == "hour" else "copilot_local_day"
                value = sql("{}({}, {}, {})", function, value, stored, zone)
            elif unit == "hour":
                value = sql("SUBSTR({}, 1, 13) || ':00:00'", value)
            return [value if unit == "hour" else _sqlite_start(value, unit, calendar)]
        if unit == "hour":
            # Truncating with the zone keeps apart the two hours of a night when clocks go back.
            return [sql("DATE_TRUNC('hour', {}, {})", value, zone)]
        local = sql("({} AT TIME ZONE {})", value, zone) if is_zoned else value
        return [_postgresql_start(sql("CAST({} AS timestamp)", local), unit, calendar)]

    def holding(self, key: Any, and_earlier: bool = False) -> Condition:
        if key is None:
            return matches(self.joins, self.term, exact=None)
        after = self.buckets.shifted(key, 1)
        bounds = {"gte": key, "lt": after}
        if self.buckets.unit != "hour":
            bounds = Window(key, after - DAY).lookups(self.term.kind.type)
        return matches(self.joins, self.term, **({"lt": bounds["lt"]} if and_earlier else bounds))

    def parse(self, key: Any) -> Any:
        kind: Any = self.kind.type
        return self._read(self.kind, key and parse_as(kind, key, self.name))

    def describe(self, key: Any, and_earlier: bool = False) -> str:
        if key is None or self.term.column is None:
            return super().describe(key)
        if self.buckets.unit == "hour":
            return wording.comparison(self.label, ("lte" if and_earlier else "exact",), [key])
        days = None if and_earlier else key, self.buckets.shifted(key, 1) - DAY
        return f"{self.node.describe(self.term.column)}: {wording.span(*days)}"

    def format(self) -> dict[str, Any]:
        return super().format() | {"bucket": self.buckets.unit}


def dimension_for(joins: Joins, calendar: Calendar, name: str) -> Dimension:
    path_name, _colon, unit = name.partition(":")
    node, path = joins.find(joins.root, path_name)
    if path.rest:
        if path.column and path.column.type in ("date", "datetime"):
            message = _("Write a date's bucket after a colon, as in “%(name)s:month”.")
            raise errors.invalid(message, name=path.column.name)
        raise unknown_lookup(path, [])
    if (target := joins.target(node, path)) and not unit:
        return records_of(joins, name, target)
    if path.column is None or path.column.type == "json":
        raise errors.invalid(_("Rows cannot be grouped by “%(name)s”."), name=name)
    term, label = column_term(joins, node, path.column), node.describe(path.column)
    if not unit:
        return Dimension(joins, name, label, node, term)
    units = {"date": calendar.units, "datetime": ["hour", *calendar.units]}.get(term.kind.type, [])
    if unit not in units:
        message = _("“%(field)s” has no bucket “%(name)s”.")
        raise errors.unknown(message, unit, units, field=path.column.name)
    label = wording.of(wording.UNITS[unit], label)
    return Times(joins, name, label, node, term, Buckets(calendar, unit))


def records_of(joins: Joins, name: str, node: Node, column: Column | None = None) -> Records:
    """Group records by this column, or else by the key that a filter on the relation takes."""
    if not column and node.parent and node.parent.field(node.local).is_relation:
        # The key that leads to a row is known to the caller, even if the row's table hides it.
        is_forward = node.parent.field(node.local).target_field == node.field(node.remote)
        column = Column(node.remote, node.remote, node.field(node.remote)) if is_forward else None
    if not column and len(node.table.key) != 1:
        raise errors.invalid(_("Rows cannot be grouped by “%(name)s”."), name=name)
    column = column or node.table.key[0]
    field = column.value_field
    term = Term(node.stored(column.field.attname), kind_of_field(field), field, "", ((node, None),))
    return Records(joins, name, node.singular, node, term, column)


def sort_key(value: Any) -> Any:
    """Text is sorted without regard to case and accents, the same on every database."""
    if not isinstance(value, str):
        return value
    return unicodedata.normalize("NFKD", value.casefold()), value


def _postgresql_start(moment: Sql, unit: str, calendar: Calendar) -> Sql:
    if unit == "day":
        return sql("CAST({} AS date)", moment)
    offset = f"{calendar.fiscal_month - 1} months" if "fiscal" in unit else ""
    if unit == "week":
        offset = f"{(calendar.first_weekday - 1) % 7} days"  # PostgreSQL's weeks start on Monday
    if not offset:
        return sql("DATE_TRUNC('{}', {})", unit, moment)
    template = "(DATE_TRUNC('{}', {} - INTERVAL '{}') + INTERVAL '{}')"
    return sql(template, unit.removeprefix("fiscal_"), moment, offset, offset)


def _sqlite_start(day: Sql, unit: str, calendar: Calendar) -> Sql:
    if unit == "day":
        return sql("DATE({})", day)
    if unit == "week":
        return sql("DATE({}, '-6 days', 'weekday {}')", day, calendar.first_weekday)
    if unit == "month":
        return sql("DATE({}, 'start of month')", day)
    first_month = calendar.fiscal_month if "fiscal" in unit else 1
    return sql("copilot_first_day({}, {}, {})", day, MONTHS_IN[unit], first_month)
