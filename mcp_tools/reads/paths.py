"""Names such as `customer__name__icontains`, resolved through what the caller may see."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Subquery
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError, suggest
from mcp_tools.policy.access import Access
from mcp_tools.policy.relations import Relation, relations_of
from mcp_tools.tables import refusals
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

MAX_HOPS = 5
COMPARISONS = ["exact", "ne", "in", "isnull", "gt", "gte", "lt", "lte", "range"]
TEXT_LOOKUPS = ["iexact", "contains", "icontains"]
TEXT_LOOKUPS += ["startswith", "istartswith", "endswith", "iendswith"]


@dataclass(frozen=True)
class Path:
    name: str
    hops: tuple[tuple[str, Relation], ...]
    column: Column | None  # none where the path ends at a relation to many rows
    rest: tuple[str, ...]  # the look-up, if any
    table: Table | None = None  # the column's

    def require_comparable(self) -> None:
        """Refuse to compare or sort by a mask, or by what is stored in place of the value."""
        if self.column and self.column.is_masked:
            raise refusals.masked_value(self.column, self.table)
        if self.column and not self.column.is_comparable:
            raise refusals.converted_value(self.column)

    def value(self) -> Any:
        """What the path leads to. Behind a hidden row that is null."""
        if self.rest:
            raise unknown_lookup(self, [])
        if self.column is None or any(relation.is_many for _name, relation in self.hops):
            message = _("“%(name)s” has many values for each row. Filter by it, or use SQL.")
            raise ToolError(message % {"name": self.name}, "invalid_arguments")
        value: Any = self.column.expression
        for _name, relation in reversed(self.hops):
            rows = relation.related(relation.target.rows())
            value = Subquery(rows.values_list(value)[:1])
        return value


def resolve(access: Access, table: Table, name: str) -> Path:
    parts = name.strip().split("__")
    hops: list[tuple[str, Relation]] = []
    while len(hops) <= MAX_HOPS:
        head, *parts = parts
        column = _column(table, head)
        if column and not (parts and column.field.is_relation):
            return Path(name, tuple(hops), column, tuple(parts), table)
        relation = relations_of(access, table).get(column.name if column else head)
        goes_on = bool(relation and parts and _has(access, relation.target, parts[0]))
        if relation and (goes_on or not column):
            hops.append((head, relation))
            table = relation.target
        if not goes_on:
            if not (column or relation):
                raise _unknown_field(access, table, head)
            if relation and parts and parts[0] not in COMPARISONS:
                raise _unknown_field(access, relation.target, parts[0])
            return Path(name, tuple(hops), column, tuple(parts), table)
    message = _("“%(name)s” crosses more than %(limit)d relations.")
    raise ToolError(message % {"name": name[:200], "limit": MAX_HOPS}, "invalid_arguments")


def unknown_lookup(path: Path, valid: list[str]) -> ToolError:
    message = _("“%(name)s” ends in “%(rest)s”, which is neither a readable field nor a look-up.")
    message %= {"name": path.name[:200], "rest": "__".join(path.rest)[:100]}
    if valid:
        message += " " + _("The look-ups here are: %(valid)s.") % {"valid": ", ".join(valid)}
    return ToolError(message, "unknown_field")


def _column(table: Table, name: str) -> Column | None:
    if name in table.columns:
        return table.columns[name]
    if name == "pk" and len(table.key) == 1:
        return table.key[0]
    for column in table.columns.values():
        if column.is_called(name):
            return column
    return None


def _has(access: Access, table: Table, name: str) -> bool:
    return _column(table, name) is not None or name in relations_of(access, table)


def _unknown_field(access: Access, table: Table, name: str) -> ToolError:
    valid = list(dict.fromkeys([*table.columns, *relations_of(access, table)]))
    message = _("There is no field “%(name)s” on %(model)s.")
    message %= {"name": name[:100], "model": table.model._meta.verbose_name}
    listing = _("The fields are: %(valid)s.") % {"valid": ", ".join(valid)}
    return ToolError(f"{message}{suggest(name, valid)} {listing}", "unknown_field")
