"""Reading a model's SQL, and tying each of its names to one of the caller's columns."""

import re
from difflib import get_close_matches

import sqlglot
from sqlglot import exp

from copilot.compact.catalog import Attribute, Catalog, Entity


class UnusableDraft(Exception):
    """A draft that cannot be mended. The message tells the model why."""


def parse(sql: str) -> exp.Expr:
    try:
        tree = sqlglot.parse_one(sql.strip().rstrip(";"))
    except (sqlglot.errors.SqlglotError, RecursionError):
        raise UnusableDraft("That is not valid SQL.") from None
    # sqlglot reads `MONTH(x)` as the month of `x` cast to a date.
    for cast in list(tree.find_all(exp.TsOrDsToDate)):
        cast.replace(cast.this)
    return tree


def column(attribute: Attribute) -> exp.Column:
    return exp.column(attribute.name, attribute.entity.name)


def attribute_of(node: exp.Expr | None, catalog: Catalog) -> Attribute | None:
    """The attribute behind a column that `resolve` has been through."""
    if isinstance(node, exp.Column) and (entity := catalog.entities.get(node.table)):
        return entity.attributes.get(node.name)
    return None


def attributes_in(node: exp.Expr, catalog: Catalog) -> list[Attribute]:
    """Leaving out those of sub-queries."""
    return [a for part in own_nodes(node) if (a := attribute_of(part, catalog))]


def own_nodes(node: exp.Expr) -> list[exp.Expr]:
    return list(node.dfs(prune=lambda part: part is not node and isinstance(part, exp.Query)))


def aggregates(node: exp.Expr) -> list[exp.Expr]:
    return [part for part in own_nodes(node) if isinstance(part, exp.AggFunc)]


def root_of(select: exp.Select, catalog: Catalog) -> Entity:
    return catalog.entities[select.args["from_"].this.name]


def entity_named(name: str, catalog: Catalog) -> Entity:
    if entity := catalog.find(name):
        return entity
    alike = get_close_matches(name, catalog.entities, n=5, cutoff=0)
    raise UnusableDraft(f"There is no table {name}. There are: {', '.join(alike)}.")


def resolve(select: exp.Expr, catalog: Catalog) -> set[Attribute]:
    """Write every column as `table.column`, and take out the joins, which are made anew later.

    Returns the keys that those joins used.
    """
    if not isinstance(select, exp.Select) or select.ctes or not select.args.get("from_"):
        raise UnusableDraft("Write one plain SELECT from a table, with no WITH and no UNION.")
    joins = select.args.pop("joins", None) or []
    sources = [select.args["from_"].this, *(join.this for join in joins)]
    if not all(isinstance(source, exp.Table) for source in sources):
        raise UnusableDraft("Select from a table, and not from a sub-query.")
    scope = {s.alias_or_name.lower(): entity_named(s.name, catalog) for s in sources}
    if len(set(scope.values())) < len(sources):
        raise UnusableDraft("Use each table only once.")
    select.from_(next(iter(scope.values())).name, copy=False)
    select.meta["tables"] = list(scope.values())

    named = {item.alias.lower(): item.this for item in select.expressions if item.alias}
    select.set("expressions", [item.unalias() for item in select.expressions])
    for node in own_nodes(select):
        if isinstance(node, exp.Literal) and isinstance(node.parent, exp.Group | exp.Ordered):
            if node.is_int and 0 < int(node.name) <= len(select.expressions):
                node.replace(select.expressions[int(node.name) - 1].copy())
        elif isinstance(node, exp.Column) and not node.table and node.name.lower() in named:
            clause = node.find_ancestor(exp.Group, exp.Order, exp.Having, exp.Select)
            if clause is not select:
                node.replace(named[node.name.lower()].copy())

    keys = set()
    for node in own_nodes(select):
        if isinstance(node, exp.Column):
            node.replace(exp.Star() if node.is_star else column(_find(node, scope, catalog)))
        elif node is not select and isinstance(node, exp.Query):
            keys |= resolve(node.unnest(), catalog)
    for join in joins:
        keys |= _take_over(join, select, scope, catalog)
    return keys


def shorthand(sql: str, catalog: Catalog) -> str:
    """Ordinary SQL, as the model is asked to write it."""
    tree = parse(sql)
    resolve(tree, catalog)
    return spell(tree)


def spell(tree: exp.Expr) -> str:
    return re.sub(r"NOT (\w+\.\w+) (IN|IS)\b", _infix_not, tree.sql())


def _infix_not(match: re.Match[str]) -> str:
    return f"{match[1]} {'NOT IN' if match[2] == 'IN' else 'IS NOT'}"


def _take_over(
    join: exp.Join, select: exp.Select, scope: dict[str, Entity], catalog: Catalog
) -> set[Attribute]:
    """A join's keys. Whatever else its `ON` asks for moves to `WHERE`."""
    keys: set[Attribute] = set()
    for part in conjuncts(join.args.get("on")):
        found = {node: _find(node, scope, catalog) for node in part.find_all(exp.Column)}
        if isinstance(part, exp.EQ) and len(found) == 2:
            keys.update(found.values())
        else:
            select.where(
                part.transform(lambda n, f=found: column(f[n]) if n in f else n), copy=False
            )
    return keys


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    if isinstance(condition, exp.Where | exp.Having | exp.Paren):
        return conjuncts(condition.this)
    if isinstance(condition, exp.And):
        return [*conjuncts(condition.left), *conjuncts(condition.right)]
    return [condition] if condition else []


def _find(node: exp.Column, scope: dict[str, Entity], catalog: Catalog) -> Attribute:
    """Find a column in the table that the draft names, or else in the nearest one that has it."""
    said = scope.get(node.table.lower()) or (catalog.find(node.table) if node.table else None)
    near = [said] if said else list(scope.values())
    for entity in dict.fromkeys([*near, *(n for e in near for n in catalog.neighbours(e))]):
        if attribute := entity.find(node.name):
            return attribute
    names = [str(attribute) for attribute in catalog.attributes()]
    alike = get_close_matches(f"{near[0].name}.{node.name}", names, n=5, cutoff=0)
    raise UnusableDraft(f"There is no column {node.name}. There are: {', '.join(alike)}.")
