"""The SQL of a question.

The join of every path would repeat rows, so each aggregate is computed over no more of it than it
needs. Those that need the same tables share one SELECT, a part, and the parts are merged by group.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from mcp_tools.metrics.aggregates import Aggregate, only_where
from mcp_tools.metrics.conditions import Condition
from mcp_tools.metrics.fragments import Sql, combine, join, sql
from mcp_tools.metrics.joins import Joins, Node, in_order, with_ancestors
from mcp_tools.metrics.scopes import Scopes


@dataclass(frozen=True)
class TopGroups:
    """What spares fetching groups that the result would leave out. Numbers are aggregates'."""

    limit: int
    order: Sequence[tuple[int, bool]] = ()  # with whether it descends
    having: Sequence[tuple[int, str, Decimal]] = ()  # with an SQL operator


@dataclass
class Part:
    many: set[Node]  # the joined nodes that multiply rows
    once: Node | None  # the grain, if the join repeats its rows
    where: tuple[Condition, ...]
    # Each aggregate by its number, with those of its conditions that `where` does not hold.
    members: dict[int, tuple[Condition, ...]] = field(default_factory=dict, compare=False)
    has_every_group: bool = field(default=False, compare=False)


@dataclass
class Statement:
    """Its columns are the keys and the aggregates. With `top`, the totals of `merged` follow."""

    joins: Joins
    scopes: Scopes
    aggregates: Sequence[Aggregate]
    conditions: Sequence[Condition]
    keys: Sequence[Sql] = ()
    key_nodes: Sequence[Node] = ()
    has_empty_groups: bool = True  # those in which no aggregate counts a row

    def sql(self, limit: int) -> Sql:
        return sql("{} LIMIT {}", self._groups(), limit)

    def sql_of_top(self, top: TopGroups, merged: Sequence[int]) -> Sql:
        windows = [
            f"{'SUM' if each.minds_repeats else each.function.upper()}(a{number}) OVER ()"
            f" AS total{number}"
            for number in merged
            for each in [self.aggregates[number]]
        ]
        having = [
            f"{self._value(number)} {operator} {bound.scaleb(scale):f}"
            for number, operator, bound in top.having
            for scale in [self.aggregates[number].scale(self.joins)]
        ]
        order = [
            f"{self._value(number)} {'DESC' if descends else 'ASC'} NULLS LAST"
            for number, descends in top.order
        ]
        return sql(
            "SELECT * FROM (SELECT {} FROM ({}) AS grouped) AS totalled{} ORDER BY {} LIMIT {}",
            ", ".join(["*", *windows]),
            self._groups(),
            f" WHERE {' AND '.join(having)}" if having else "",
            ", ".join([*order, *(f"{key} NULLS LAST" for key in self._key_names)]),
            top.limit,
        )

    @property
    def _key_names(self) -> list[str]:
        return [f"k{index}" for index in range(len(self.keys))]

    def _value(self, number: int) -> str:
        is_nullable = self.aggregates[number].of_nothing is None
        return f"a{number}" if is_nullable else f"COALESCE(a{number}, 0)"

    def _groups(self) -> Sql:
        parts = self._parts()
        if len(parts) == 1:
            return self._select(parts[0])
        merged = [f"MAX(a{number}) AS a{number}" for number in range(len(self.aggregates))]
        return sql(
            "SELECT {} FROM ({}) AS parts{}",
            ", ".join([*self._key_names, *merged]),
            join(" UNION ALL ", map(self._select, parts)),
            _group_by(self._positions),
        )

    @property
    def _positions(self) -> list[Sql | str]:
        # By position, since a server that binds parameters cannot see that two keys are the same.
        return [str(index + 1) for index in range(len(self.keys))]

    def _parts(self) -> list[Part]:
        parts: list[Part] = []
        for number, aggregate in enumerate(self.aggregates):
            needed = with_ancestors([*self.key_nodes, *aggregate.nodes])
            filtered = with_ancestors(n for each in aggregate.conditions for n in each.nodes)
            where, own = aggregate.conditions, aggregate.conditions[:0]
            if self.has_empty_groups and not any(node.is_many for node in filtered - needed):
                where, own = own, where
            joined, _tested = _split(needed, [*self.conditions, *where])
            repeats = aggregate.minds_repeats and not all(map(aggregate.grain.determines, joined))
            many = {node for node in needed if node.is_many}
            part = Part(many, aggregate.grain if repeats else None, where)
            if part not in parts:
                parts.append(part)
            parts[parts.index(part)].members[number] = own
        if self.keys and self.has_empty_groups:
            if not any(not part.where for part in parts):
                parts.append(Part(set(), None, ()))
            unfiltered = (part for part in parts if not part.where)
            min(unfiltered, key=lambda part: len(part.many)).has_every_group = True
        return parts

    def _select(self, part: Part) -> Sql:
        keys = [sql("{} AS k{}", key, index) for index, key in enumerate(self.keys)]
        values = {number: self.aggregates[number].value(self.joins) for number in part.members}
        if part.once is None:
            calls = {
                number: self.aggregates[number].call(self.joins, values[number], own)
                for number, own in part.members.items()
            }
            rows = self._rows(part)
        else:
            singles = [
                sql("{} AS v{}", self._single(number, values[number], own), number)
                for number, own in part.members.items()
            ]
            each_row = _group_by([*self._positions, *part.once.identity])
            selected = join(", ", [*keys, *singles])
            rows = sql("(SELECT {} FROM {}{}) AS once", selected, self._rows(part), each_row)
            keys = [Sql(name) for name in self._key_names]
            values = {number: Sql(f"v{number}") for number in values}
            calls = {n: self.aggregates[n].call(self.joins, values[n]) for n in values}
        columns = [
            sql("{} AS a{}", calls.get(number) or aggregate.null(self.joins), number)
            for number, aggregate in enumerate(self.aggregates)
        ]
        selected = join(", ", [*keys, *columns])
        select = sql("SELECT {} FROM {}{}", selected, rows, _group_by(self._positions))
        if self.has_empty_groups or not self.keys:
            return select
        counts = [sql("COUNT({}) > 0", value) for value in values.values()]
        return sql("{} HAVING {}", select, combine("OR", counts))

    def _single(self, number: int, value: Sql, conditions: Sequence[Condition]) -> Sql:
        """One row's value, however often the join repeats the row."""
        if self.aggregates[number].function == "count":
            return sql("NULLIF({}, 0)", only_where(sql("COUNT({})", value), conditions))
        return only_where(sql("MAX({})", value), conditions)

    def _rows(self, part: Part) -> Sql:
        """What follows FROM, with its WHERE."""
        members = [self.aggregates[number] for number in part.members]
        needed = {self.joins.root, *self.key_nodes}.union(
            *(aggregate.nodes for aggregate in members),
            *(each.nodes for own in part.members.values() for each in own),
        )
        conditions = [*self.conditions, *part.where]
        joined, tested = _split(with_ancestors(needed), conditions)
        inner = {self.joins.root} | _required(conditions)
        if not part.has_every_group:
            inner |= set.intersection(*(set(aggregate.grain.line) for aggregate in members))
        branches = {top: with_ancestors(_nodes(own)) - joined for top, own in tested.items()}
        everything = joined.union(*branches.values())
        # Naming a cell changes its node's sub-query, so all are named before any is written.
        links = {node: node.link_to_parent for node in in_order(everything) if node.parent}
        inner, scoped = self.scopes.arrange(joined, inner & joined)
        where = [each.sql for each in conditions if each.nodes <= joined]
        for top, own in tested.items():
            present, checked = self.scopes.arrange(branches[top], inner | _required(own), inner)
            tests = combine("AND", [links[top], *(each.sql for each in own)])
            tables = self._tables(branches[top], present, checked, links)
            where.append(sql("EXISTS (SELECT 1 FROM {} WHERE {})", tables, tests))
        tables = self._tables(joined, inner, scoped, links)
        return sql("{} WHERE {}", tables, combine("AND", where)) if where else tables

    def _tables(
        self, nodes: set[Node], inner: set[Node], scoped: set[Node], links: dict[Node, Sql]
    ) -> Sql:
        first, *rest = in_order(nodes)
        tables = [self.joins.source(first, first in scoped)]
        for node in rest:
            source = self.joins.source(node, node in scoped)
            kind = "INNER" if node in inner else "LEFT"
            tables.append(sql("{} JOIN {} ON {}", kind, source, links[node]))
        return join(" ", tables)


def _nodes(conditions: Sequence[Condition]) -> set[Node]:
    return {node for condition in conditions for node in condition.nodes}


def _required(conditions: Sequence[Condition]) -> set[Node]:
    return with_ancestors(_nodes([each for each in conditions if each.is_strict]))


def _split(
    needed: set[Node], conditions: Sequence[Condition]
) -> tuple[set[Node], dict[Node, list[Condition]]]:
    """The nodes to join, and the to-many branches that an EXISTS can test, which repeats no row."""

    def branch(node: Node) -> Node | None:
        return next((above for above in node.line if above.is_many and above not in needed), None)

    tested: dict[Node, list[Condition]] = {}
    for condition in conditions:
        for top in {branch(node) for node in condition.nodes}:
            if top:
                tested.setdefault(top, []).append(condition)
    tested = {
        top: own
        for top, own in tested.items()
        if any(each.is_strict for each in own) and all(branch(node) is top for node in _nodes(own))
    }
    filtered = with_ancestors(_nodes(conditions))
    return needed | {node for node in filtered if branch(node) not in tested}, tested


def _group_by(keys: Sequence[Sql | str]) -> Sql:
    return sql(" GROUP BY {}", join(", ", keys)) if keys else Sql("")
