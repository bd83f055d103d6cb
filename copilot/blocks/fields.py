"""The fields that a filter can name, such as `shop.customer.country`."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import TextField
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from typing_extensions import TypedDict

from mcp_tools.errors import ToolError
from mcp_tools.metrics import catalog
from mcp_tools.policy.access import Access
from mcp_tools.policy.relations import relations_of
from mcp_tools.reads.paths import resolve, unknown_lookup
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

# How far the editor looks. A filter may name a longer path.
MAX_OFFERED_HOPS = 3
MAX_OFFERED_PATHS = 40


class FilterFieldJson(TypedDict):
    field: str
    target: str
    group: str
    label: str
    kind: str
    types: list[str]


@dataclass(frozen=True)
class FieldPath:
    """A column of a table, or of a table that is related to it."""

    table: Table
    path: str
    column: Column
    end: Table  # the column's own

    @property
    def name(self) -> str:
        return f"{catalog.name_of(self.table)}.{self.path}"

    @property
    def target(self) -> str:
        """The column's own name, by whichever path it was reached."""
        return f"{catalog.name_of(self.end)}.{self.column.name}" if self.end.manifest else ""

    @property
    def kind(self) -> str:
        """Two fields of one kind can take the same values: a type, or the model of a key."""
        field = self.column.field
        is_key = self.column.is_plain and (field.is_relation or field.primary_key)
        return self.column.value_field.model._meta.label_lower if is_key else self.column.type

    def holds_the_same_as(self, other: "FieldPath") -> bool:
        """Whether the two are one field, or a foreign key and its target."""
        return self.column.value_field is other.column.value_field

    def suits(self, filter_type: str) -> bool:
        column = self.column
        if not column.is_comparable:
            return False
        if filter_type == "date_range":
            return column.type in ("date", "datetime")
        if filter_type == "search":
            return column.type == "text" and not column.field.is_relation
        return column.type != "json"


def field_at(access: Access, table: Table, path: str) -> FieldPath:
    resolved = resolve(access, table, path)
    if resolved.rest:
        raise unknown_lookup(resolved, [])
    if resolved.column is None:
        message = _("“%(name)s” has many values for each row. Name one of its fields.")
        raise ToolError(message % {"name": path[:200]}, "invalid_filter")
    names = [*(name for name, _relation in resolved.hops), resolved.column.name]
    *before, end = [table, *(relation.target for _name, relation in resolved.hops)]
    key = before[-1].columns.get(names[-2]) if before else None
    if key and getattr(key.field, "target_field", None) is resolved.column.field:
        # `customer__id` is `customer`, which has labels and needs no join.
        return FieldPath(table, "__".join(names[:-1]), key, before[-1])
    return FieldPath(table, "__".join(names), resolved.column, end)


def find_field(access: Access, name: str, filter_type: str) -> FieldPath:
    model, _dot, path = name.rpartition(".")
    field = field_at(access, catalog.find_model(access, model), path)
    if not field.suits(filter_type):
        message = _("“%(name)s” is masked, or is not a field that a “%(type)s” filter can take.")
        raise ToolError(message % {"name": name, "type": filter_type}, "invalid_filter")
    return field


def offer_fields(access: Access, tables: Iterable[Table]) -> list[FilterFieldJson]:
    """The fields that a new filter can name, in these tables and in those that they refer to."""
    related = [target for _start, _path, _labels, target in _paths(access, tables)]
    return [
        offer
        for table in dict.fromkeys(related)
        for offer in _offers(access, table, "", [_label_of(table)], table)
    ]


def offer_paths(access: Access, tables: Iterable[Table]) -> list[FilterFieldJson]:
    """The fields that can filter one widget, with each path to them from its own tables."""
    return [offer for path in _paths(access, tables) for offer in _offers(access, *path)]


def _paths(
    access: Access, tables: Iterable[Table]
) -> Iterator[tuple[Table, str, list[str], Table]]:
    """The nearest first: where each starts, its prefix, its labels, and where it ends."""
    waiting = deque((table, "", [_label_of(table)], table) for table in tables if table.manifest)
    for _count in range(MAX_OFFERED_PATHS):
        if not waiting:
            return
        start, prefix, labels, end = path = waiting.popleft()
        yield path
        for name, relation in relations_of(access, end).items():
            is_new = name not in prefix.split("__")
            if is_new and not relation.is_many and len(labels) <= MAX_OFFERED_HOPS:
                label = _heading(end.columns[name]) if name in end.columns else _label_of(end)
                waiting.append((start, f"{prefix}{name}__", [*labels, label], relation.target))


def _offers(
    access: Access, start: Table, prefix: str, labels: list[str], end: Table
) -> Iterator[FilterFieldJson]:
    relations = relations_of(access, end)
    for column in end.columns.values():
        field = FieldPath(start, prefix + column.name, column, end)
        # A key to rows that the user cannot read would be a list of bare numbers.
        if column.field.is_relation and column.name not in relations:
            continue
        if types := list(filter(field.suits, _useful_types(column))):
            yield {
                "field": field.name,
                "target": field.target,
                "group": " › ".join(labels),  # noqa: RUF001
                "label": labels[-1] if column.field.primary_key else _heading(column),
                "kind": field.kind,
                "types": types,
            }


def _useful_types(column: Column) -> list[str]:
    field = column.field
    if column.choices or field.is_relation or field.primary_key or column.type == "boolean":
        return ["select"]
    if column.type != "text":
        return ["date_range"]
    return ["search"] if isinstance(field, TextField) else ["select", "search"]


def _label_of(table: Table) -> str:
    return str(capfirst(table.model._meta.verbose_name))


def _heading(column: Column) -> str:
    label = column.field.verbose_name if column.annotation is None else column.name
    return capfirst(str(label).replace("_", " "))
