"""Giving each column its table, and joining the tables along their keys."""

from dataclasses import dataclass, field

from sqlglot import exp

from copilot.compact.catalog import Catalog, Entity, Hop
from copilot.compact.drafts import (
    Sources,
    UnusableDraft,
    attribute_of,
    column,
    conjuncts,
    entity_named,
    expand_aliases,
    own,
)
from mcp_tools.metrics.measures import usable_metrics

MAX_HOPS = 3


@dataclass
class Scope:
    """One SELECT's tables. Each gets its own name as its alias, so that like drafts are equal."""

    catalog: Catalog
    outer: "Scope | None" = None
    sources: Sources = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)  # the aliases, by the draft's own

    def __deepcopy__(self, memo: object) -> "Scope":
        return self

    def add(self, entity: Entity, written: str = "") -> str:
        alias, taken = entity.name, self._aliases()
        while alias in taken:
            alias += "_2"
        self.sources[alias] = entity
        self.written.setdefault((written or alias).lower(), alias)
        return alias

    def find(self, node: exp.Expr) -> exp.Expr:
        """The column that is meant. A draft often takes it from the table next to its own."""
        name, table = node.name, node.text("table").lower()
        named = self._named(table)
        if not named and (entity := self.catalog.find(table)):
            named = {a: e for a, e in self.sources.items() if e is entity}
            named = named or {self.add(entity): entity}
        outer = self.outer.sources if self.outer and not table else {}
        for sources in (named, self.sources, outer):
            found = [m for each in sources.items() if (m := self._metric(*each, name))]
            found = found or [
                column(alias, a) for alias, e in sources.items() if (a := e.find(name))
            ]
            if len({a.target or a if (a := attribute_of(f)) else f for f in found}) == 1:
                return found[0]
            if found:
                raise UnusableDraft(f"Say which table's {name} is meant.")
        is_compared = isinstance(node.parent, exp.Predicate) and node.arg_key != "this"
        if not table and node.this.quoted and is_compared:
            return exp.Literal.string(name)
        owners = [a for entity in self.catalog.entities.values() if (a := entity.find(name))]
        # Where rows are counted, it may as well be the table in FROM that is wrong. Another
        # table's date would give a period another meaning.
        is_counted = not table and node.root().find(exp.Count)
        starts = [] if is_counted else list(self.sources.values())
        if (
            len(owners) == 1
            and not owners[0].is_date
            and _paths(starts, owners[0].entity, self.catalog)
        ):
            return column(self.add(owners[0].entity), owners[0])
        hint = f"There are {', '.join(map(str, owners[:5]))}." if owners else "Use a listed one."
        raise UnusableDraft(f"There is no column {node.sql()}. {hint}")

    def _metric(self, alias: str, entity: Entity, name: str) -> exp.Column | None:
        metric, _words = usable_metrics(self.catalog.caller.access, entity.table).get(name, (0, 0))
        node = exp.column(name, alias)
        node.meta["metric"] = getattr(metric, "unit", "") == "%" or "Avg(" in repr(metric)
        return node if metric else None

    def _named(self, table: str) -> Sources:
        if alias := self.written.get(table):
            return {alias: self.sources[alias]}
        return self.outer._named(table) if self.outer else {}

    def _aliases(self) -> set[str]:
        return {*self.sources, *(self.outer._aliases() if self.outer else ())}


def resolve(select: exp.Select, catalog: Catalog, outer: Scope | None = None) -> None:
    scope = select.meta["scope"] = Scope(catalog, outer)
    joins = select.args.get("joins") or []
    tables = [each.this for each in [select.args.get("from_"), *joins] if each]
    if not tables or not all(isinstance(table, exp.Table) for table in tables):
        raise UnusableDraft("Select from the listed tables, with no sub-query in FROM.")
    if any(join.side not in ("", "LEFT") for join in joins):
        raise UnusableDraft("Use only JOIN and LEFT JOIN.")
    aliases = [scope.add(entity_named(t.name, catalog), t.alias_or_name) for t in tables]
    expand_aliases(select)
    for condition in conjuncts(select.args.get("where")):
        _unnest(condition, scope)
    for join in joins:
        _resolve_link(join, scope)
    for node in own(select, exp.Column):
        if node.is_star:
            node.replace(exp.Star()).meta["alias"] = scope.written.get(node.text("table").lower())
        elif "attribute" not in node.meta:
            _place(node.replace(scope.find(node)))
    optional = {alias for alias, join in zip(aliases[1:], joins, strict=True) if join.side}
    used = {node.table for node in select.find_all(exp.Column)}
    for alias, join in zip(aliases[1:], joins, strict=True):
        if join.meta.get("is_astray") and alias not in used and join is not joins[-1]:
            del scope.sources[alias]  # It was only a wrong guess at the way to another table.
    if select.parent is None:
        _name_links(select, scope, optional)
    _join(select, scope, optional, dict(zip(aliases[1:], joins, strict=True)))
    for inner in own(select, exp.Select):
        assert isinstance(inner, exp.Select)
        resolve(inner, catalog, scope)


def follows_a_key(one: exp.Expr, other: exp.Expr) -> bool:
    first, second = attribute_of(one), attribute_of(other)
    return bool(first and second and (first.target or first) is (second.target or second))


def _unnest(condition: exp.Expr, scope: Scope) -> None:
    """Make `rep_id IN (SELECT id FROM rep WHERE x)` a test of `rep.x`, which the keys join."""
    inner = condition.args.get("query") or condition.args.get("expression")
    if not (isinstance(condition, exp.EQ | exp.In) and isinstance(inner, exp.Subquery)):
        return
    select = inner.unnest()
    parts = {name for name, part in select.args.items() if part}
    if parts != {"expressions", "from_", "where"} or any(own(select, exp.Select, exp.AggFunc)):
        return
    table = select.args["from_"].this
    parent, test = scope.catalog.find(table.name), select.args["where"].this
    if not parent or parent in scope.sources.values() or scope.outer:
        return
    # With keys of several names, the join would not know which of them was meant.
    links = [(far, near) for near, far in scope.catalog.hops[parent] if far.target is near]
    direct = [(link, key) for link, key in links if link.entity in scope.sources.values()]
    keys = {(link.name, key.name) for link, key in direct or links}
    nodes = list(test.find_all(exp.Column))
    is_own = all(n.table in ("", table.alias_or_name) and parent.find(n.name) for n in nodes)
    if is_own and keys == {(condition.this.name, item.name) for item in select.expressions}:
        for node in nodes:
            node.set("table", exp.to_identifier(parent.name))
        condition.replace(exp.paren(test, copy=False))


def _resolve_link(join: exp.Join, scope: Scope) -> None:
    """Drop what equates two columns and follows no key. The keys will join that table."""
    kept: list[exp.Expr] = []
    for condition in conjuncts(join.args.get("on")):
        sides = list(condition.iter_expressions())
        if isinstance(condition, exp.EQ) and all(isinstance(side, exp.Column) for side in sides):
            pairs = [(scope._named(side.text("table").lower()), side.name) for side in sides]
            found = [
                column(alias, attribute)
                for named, name in pairs
                for alias, entity in (named or scope.sources).items()
                if (attribute := entity.find(name))
            ]
            if len(found) == 2 and follows_a_key(*found):
                kept.append(exp.EQ(this=found[0], expression=found[1]))
            else:
                join.meta["is_astray"] = True
        elif not isinstance(condition, exp.Boolean):
            kept.append(condition)
    join.set("on", exp.and_(*kept, copy=False) if kept else None)


def _name_links(select: exp.Select, scope: Scope, optional: set[str]) -> None:
    """People know a row by its name, so a foreign key that is shown gets that beside it."""
    for link in filter(None, map(attribute_of, list(select.expressions))):
        parent = link.target.entity if link.target else link.entity
        is_only_way = len(_paths([link.entity], parent, scope.catalog)) == 1
        if is_only_way and parent.titles and parent not in scope.sources.values():
            alias = scope.add(parent)
            optional.update([alias] if link.column.field.null else [])
            select.set(
                "expressions", [*(column(alias, t) for t in parent.titles), *select.expressions]
            )


def _place(node: exp.Expr) -> None:
    """A metric is an aggregate already, so one around it must mean the same."""
    if "metric" not in node.meta:
        return
    around, is_mean = node.parent, node.meta["metric"]
    is_wrapped = isinstance(around, exp.Sum) or (is_mean and isinstance(around, exp.Avg))
    if node.find_ancestor(exp.Where) or (node.find_ancestor(exp.AggFunc) and not is_wrapped):
        raise UnusableDraft(f"{node.name} is a total. Use it only as SUM({node.sql()}).")
    (around if around and is_wrapped else node).replace(exp.Sum(this=node.copy()))


def _join(select: exp.Select, scope: Scope, optional: set[str], joins: dict[str, exp.Join]) -> None:
    """Write FROM anew. Each join has its key as its first condition, the far side on the left."""
    links: list[list[exp.Expr]] = []
    filters: list[exp.Expr] = []
    extra: dict[str, list[exp.Expr]] = {}
    written = [(alias, c) for alias, join in joins.items() for c in conjuncts(join.args.get("on"))]
    for alias, condition in [*written, *(("", c) for c in conjuncts(select.args.get("where")))]:
        sides = list(condition.iter_expressions())
        is_own = len({side.text("table") for side in sides} & scope.sources.keys()) == 2
        if isinstance(condition, exp.EQ) and is_own and follows_a_key(*sides):
            links.append(sides)
        else:
            (extra.setdefault(alias, []) if alias in optional else filters).append(condition)
    joined = list(scope.sources)[:1]
    select.set("from_", exp.From(this=_table(joined[0], scope)))
    select.set("joins", None)
    while waiting := [alias for alias in scope.sources if alias not in joined]:
        ready = [link for link in links if sum(side.text("table") in joined for side in link) == 1]
        if ready:
            links = [link for link in links if link is not ready[0]]
            far, near = sorted(ready[0], key=lambda side: side.text("table") in joined)
        else:
            far, near = _next_hop(joined, waiting, scope)
        joined.append(alias := far.text("table"))
        on = exp.and_(exp.EQ(this=far, expression=near), *extra.get(alias, ()), copy=False)
        side = "LEFT" if alias in optional else None
        select.append("joins", exp.Join(this=_table(alias, scope), on=on, side=side))
    filters += [exp.EQ(this=one, expression=other) for one, other in links]
    select.set("where", exp.Where(this=exp.and_(*filters, copy=False)) if filters else None)


def _table(alias: str, scope: Scope) -> exp.Table:
    return exp.table_(scope.sources[alias].table.db_name, quoted=True, alias=alias)


def _next_hop(joined: list[str], waiting: list[str], scope: Scope) -> tuple[exp.Expr, exp.Expr]:
    have = {scope.sources[alias]: alias for alias in joined}
    wanted = {scope.sources[alias]: alias for alias in reversed(waiting)}
    found = [paths for goal in wanted if (paths := _paths(list(have), goal, scope.catalog))]
    nearest = min(found, key=lambda paths: len(paths[0]), default=[])
    if len(nearest) != 1:
        keys = [f"{a} = {a.target}" for a in scope.catalog.links if a.entity in {*have, *wanted}]
        raise UnusableDraft(
            f"Join {waiting[0]} by a key, or leave it out. Keys: {', '.join(keys)}."
        )
    near, far = nearest[0][0]
    return column(wanted.get(far.entity) or scope.add(far.entity), far), column(
        have[near.entity], near
    )


def _paths(starts: list[Entity], goal: Entity, catalog: Catalog) -> list[list[Hop]]:
    """The shortest. None goes up to a parent and down again, which would pair unrelated rows."""
    paths = [[hop] for start in dict.fromkeys(starts) for hop in catalog.hops[start]]
    for _length in range(MAX_HOPS - 1):
        if any(path[-1][1].entity is goal for path in paths):
            break
        paths = [
            [*path, (near, far)]
            for path in paths
            for near, far in catalog.hops[path[-1][1].entity]
            if far.entity not in starts
            and (near.target is far or path[-1][0].target is not path[-1][1])
        ]
    return [path for path in paths if path[-1][1].entity is goal]
