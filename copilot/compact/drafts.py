"""Reading a draft, and finding each of its names among the caller's tables."""

import re
from collections.abc import Iterator

import sqlglot
from sqlglot import exp

from copilot.compact.catalog import Attribute, Catalog, Entity

Sources = dict[str, Entity]  # a query's tables, by their aliases


class UnusableDraft(Exception):
    """The first message goes back to the model. The second, if any, is for the user."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


def statement_in(reply: str) -> str:
    """A model may put it in a code fence, and explain it afterwards."""
    fenced = re.search(r"```(?:sql)?(.*?)(?:```|\Z)", reply, re.S | re.I)
    return (fenced[1] if fenced else reply).strip().partition("\n\n")[0].removesuffix(";")


def parse(sql: str) -> exp.Expr:
    try:
        tree = sqlglot.parse_one(sql, "sqlite", error_level=sqlglot.ErrorLevel.IMMEDIATE)
    except (sqlglot.errors.SqlglotError, RecursionError):
        raise UnusableDraft("Reply with one valid SQL statement and nothing else.") from None
    if tree.find(exp.With, exp.Window, exp.Offset, exp.Block):
        raise UnusableDraft("Write one plain statement, with no WITH, OVER or OFFSET.")
    if tree.find(exp.Fetch):
        raise UnusableDraft("Write LIMIT in place of FETCH.")
    return tree


def entity_named(name: str, catalog: Catalog) -> Entity:
    if entity := catalog.find(name):
        return entity
    raise UnusableDraft(f"There is no table {name}.")


def attribute_of(node: exp.Expr | None) -> Attribute | None:
    return node.meta.get("attribute") if isinstance(node, exp.Column) else None


def metric_of(node: exp.Expr) -> str | None:
    """A metric is written as the sum of a column of its name."""
    return node.this.name if isinstance(node, exp.Sum) and "metric" in node.this.meta else None


def column(alias: str, attribute: Attribute) -> exp.Column:
    node = exp.column(attribute.name, alias)
    node.meta["attribute"] = attribute
    return node


def own(select: exp.Expr, *kinds: type[exp.Expr]) -> Iterator[exp.Expr]:
    """The nodes of these kinds that are in no sub-query."""
    nodes = select.dfs(prune=lambda node: node is not select and isinstance(node, exp.Select))
    return iter([node for node in nodes if node is not select and isinstance(node, kinds)])


def conjuncts(node: exp.Expr | None) -> list[exp.Expr]:
    if isinstance(node, exp.Where | exp.Having | exp.Paren):
        return conjuncts(node.this)
    if isinstance(node, exp.And):
        return conjuncts(node.left) + conjuncts(node.right)
    return [node] if node else []


def clause(select: exp.Expr, name: str) -> list[exp.Expr]:
    """The items of GROUP BY or ORDER BY."""
    return list(select.args[name].expressions) if select.args.get(name) else []


def is_aggregate(node: exp.Expr) -> bool:
    return isinstance(node, exp.AggFunc) or any(own(node, exp.AggFunc))


def expand_aliases(select: exp.Select) -> None:
    """Write out what GROUP BY, HAVING and ORDER BY name by an alias or a position."""
    aliased = {item.alias.lower(): item.this for item in select.expressions if item.alias}
    items = [item.unalias() for item in select.expressions]
    select.set("expressions", items)
    for node in [*clause(select, "group"), *(each.this for each in clause(select, "order"))]:
        if node.is_int and 0 < node.to_py() <= len(items):
            node.replace(items[node.to_py() - 1].copy())
    for name in ("group", "having", "order"):
        for node in own(select.args.get(name) or exp.Null(), exp.Column):
            meant = None if node.text("table") else aliased.get(node.name.lower())
            if meant and not (node.find_ancestor(exp.AggFunc) and is_aggregate(meant)):
                node.replace(meant.copy())
