"""The join that a question is about: its model, and a node for each relation that it follows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from dataclasses import field as attribute
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import BooleanField, F, QuerySet, Value
from django.utils.translation import gettext as _

from mcp_tools.internals.queries import select_sql
from mcp_tools.metrics import errors
from mcp_tools.metrics.fragments import FALSE, Sql, sql
from mcp_tools.policy.access import Access
from mcp_tools.policy.relations import Relation, relations_of
from mcp_tools.reads.paths import Path, resolve
from mcp_tools.sql.databases import connection_for
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

MAX_NODES = 25
# A planner pushes no filter into a sub-query that ends like this.
_FENCES = {"sqlite": " LIMIT -1 OFFSET 0", "postgresql": " OFFSET 0"}


@dataclass(eq=False)
class Node:
    """One occurrence of a table in the join."""

    table: Table
    number: int = 0
    parent: Node | None = None
    local: str = ""  # the parent's column that it is joined on
    remote: str = ""  # and its own
    is_many: bool = False  # a row of the parent may have several of these
    label: str = ""  # of the relation that leads here
    is_link: bool = False  # the table in the middle of a many-to-many relation
    # A host's annotation may fail for some row, and the error would tell of a hidden one.
    has_annotation: bool = False  # so the node never relies on another's scope
    is_fenced: bool = False  # and if a filter uses one, the scope comes first
    selected: dict[str, Any] = attribute(default_factory=dict)

    def __post_init__(self) -> None:
        self.alias = f"t{self.number}"
        self.line: list[Node] = [*(self.parent.line if self.parent else ()), self]
        # Several rows of the parent may have the same one of these.
        self.is_shared = bool(self.parent and not self.parent.field(self.local).unique)

    def field(self, name: str) -> Any:
        return self.table.model._meta.get_field(name)

    def cell(self, column: Column) -> Sql:
        self.has_annotation |= column.annotation is not None
        return self._select(column.alias, column.expression)

    def stored(self, attname: str) -> Sql:
        """A key to join on or to tell rows apart by, whether or not the caller sees it."""
        return self._select(attname, F(attname))

    @property
    def identity(self) -> list[Sql]:
        return [self.stored(field.attname) for field in self.table.model._meta.pk_fields]

    @property
    def link_to_parent(self) -> Sql:
        assert self.parent
        return sql("{} = {}", self.stored(self.remote), self.parent.stored(self.local))

    def route_to(self, other: Node) -> list[Node]:
        """The nodes on the way, without this one and with the other."""
        common = sum(mine is theirs for mine, theirs in zip(self.line, other.line, strict=False))
        return [*reversed(self.line[common - 1 : -1]), *other.line[common:]]

    def determines(self, other: Node) -> bool:
        """Whether each of its rows is joined to at most one row of the other."""
        upwards = (node.is_shared for node in self.line if node not in other.line)
        downwards = (node.is_many for node in other.line if node not in self.line)
        return not (any(upwards) or any(downwards))

    @property
    def singular(self) -> str:
        """What one of its rows is called."""
        is_own_name = self.is_many or not self.parent
        return str(self.table.model._meta.verbose_name) if is_own_name else self.label

    def describe(self, column: Column) -> str:
        name = label_of(column)
        if not self.parent:
            return name
        return _("%(field)s of %(records)s") % {"field": name, "records": self.label}

    def _select(self, name: str, expression: Any) -> Sql:
        self.selected.setdefault(name, expression)
        return Sql(f"{self.alias}.mcp_{list(self.selected).index(name)}")


class Joins:
    def __init__(self, access: Access, table: Table) -> None:
        self.access = access
        self.connection: Any = connection_for(table.database)
        self.is_sqlite = self.connection.vendor == "sqlite"
        self.root = Node(table, label=str(table.model._meta.verbose_name_plural))
        self._count = 0
        self._followed: dict[tuple[Node, str], Node] = {}
        self._sources: dict[tuple[Node, bool, bool, int], Sql] = {}

    @property
    def tables(self) -> list[Table]:
        """Those that the paths so far have led to."""
        return [node.table for node in (self.root, *self._followed.values())]

    def find(self, start: Node, name: str) -> tuple[Node, Path]:
        """The node that a path leads to, and what the path names there."""
        path = resolve(self.access, start.table, name)
        for hop, relation in path.hops:
            start = self._follow(start, hop, relation)
        return start, path

    def target(self, node: Node, path: Path) -> Node | None:
        """The related rows that a path ends at, if it ends at a relation that can be followed."""
        if path.column is None:
            return node
        if not path.column.field.is_relation:
            return None
        relation = relations_of(self.access, node.table).get(path.column.name)
        return self._follow(node, path.column.name, relation) if relation else None

    def source(self, node: Node, is_scoped: bool) -> Sql:
        """The node's rows for a FROM clause. Call it once all of its cells have been named."""
        key = (node, is_scoped, node.is_fenced, len(node.selected))
        if key not in self._sources:
            every_row: QuerySet[Any] = QuerySet(node.table.model)
            try:
                rows = self._select(node, node.table.rows() if is_scoped else every_row)
            except EmptyResultSet:
                rows = self._select(node, every_row.filter(FALSE.as_expression(BooleanField())))
            fence = _FENCES[self.connection.vendor] if node.is_fenced else ""
            self._sources[key] = sql("({}{}) AS {}", rows, fence, node.alias)
        return self._sources[key]

    def _select(self, node: Node, rows: QuerySet[Any]) -> Sql:
        cells = list(node.selected.values()) or [Value(1)]
        text, params = select_sql(rows, cells, self.connection)
        return Sql(text, tuple(params))

    def _follow(self, parent: Node, name: str, relation: Relation) -> Node:
        column = parent.table.columns.get(name) or _spelt_otherwise(parent.table, name)
        name = column.name if column else name
        if (parent, name) not in self._followed:
            above, local, is_many = parent, relation.local, relation.is_many
            if relation.link:
                pairs, near, far = relation.link
                above = self._add(_to_visible_rows(pairs, far, relation), parent, local, near, True)
                above.is_link, local, is_many = True, far, False
            node = self._add(relation.target, above, local, relation.remote, is_many)
            node.label = relation_label(parent.table, name, relation)
            if parent.parent and not relation.is_many and not parent.is_many:
                node.label = _("%(field)s of %(records)s") % {
                    "field": node.label,
                    "records": parent.label,
                }
            if relation.link:
                above.label = node.label
            self._followed[parent, name] = node
        return self._followed[parent, name]

    def _add(self, table: Table, parent: Node, local: str, remote: str, is_many: bool) -> Node:
        self._count += 1
        if self._count > MAX_NODES:
            raise errors.too_complex()
        return Node(table, self._count, parent, local, remote, is_many)

    def far_end(self, link: Node) -> Node:
        return next(node for node in self._followed.values() if node.parent is link)


def guard(reads: Iterable[tuple[Node, Column | None]]) -> None:
    """Note that a filter reads these columns."""
    for node, column in reads:
        node.is_fenced |= bool(column and column.annotation)


def with_ancestors(nodes: Iterable[Node]) -> set[Node]:
    return {above for node in nodes for above in node.line}


def in_order(nodes: Iterable[Node]) -> Iterator[Node]:
    """Parents come before their children."""
    return iter(sorted(nodes, key=lambda node: node.number))


def label_of(column: Column) -> str:
    return str(column.name.replace("_", " ") if column.annotation else column.field.verbose_name)


def relation_label(table: Table, name: str, relation: Relation) -> str:
    meta = relation.target.model._meta
    own = getattr(table.model._meta.get_field(name), "verbose_name", None)
    if own is None and relation.target.model is table.model:
        return name.replace("_", " ")
    return str(own or (meta.verbose_name_plural if relation.is_many else meta.verbose_name))


def _spelt_otherwise(table: Table, name: str) -> Column | None:
    """A path may name the key `customer` as `customer_id`, and both are one node."""
    for column in table.columns.values():
        if column.is_called(name) or (name == "pk" and [column] == table.key):
            return column
    return None


def _to_visible_rows(pairs: Table, far: str, relation: Relation) -> Table:
    """A link table with a manifest of its own may show links to rows that are hidden."""
    if pairs.manifest is None:
        return pairs
    visible = {f"{far}__in": relation.target.rows().values(relation.remote)}
    return replace(pairs, get_scope=lambda: pairs.rows().filter(**visible))
