"""A draft as a question for `query_metrics`, where that can express it."""

from typing import Any

from sqlglot import exp

from copilot.compact.constants import BUCKETS
from copilot.compact.drafts import attribute_of, clause, conjuncts, is_aggregate, metric_of
from copilot.compact.readings import lookup_of, root_of
from mcp_tools.metrics.names import name_of


class Inexpressible(Exception):
    """It takes SQL."""


def question_of(select: exp.Expr) -> dict[str, Any]:
    items = select.expressions
    is_plain = isinstance(select, exp.Select) and len(list(select.find_all(exp.Select))) == 1
    if not (is_plain and any(map(is_aggregate, items)) and (root := root_of(select))):
        raise Inexpressible
    writer = _Writer(select, root)
    for condition in conjuncts(select.args.get("where")):
        writer.add_filter(writer.filters, condition)
    having: dict[str, Any] = {}
    for condition in conjuncts(select.args.get("having")):
        writer.add_filter(having, condition)
    groups = [item for item in [*items, *clause(select, "group")] if not is_aggregate(item)]
    limit = select.args.get("limit")
    question = {
        "model": name_of(select.meta["scope"].sources[root].table),
        "measures": list(dict.fromkeys(writer.name(item) for item in items if is_aggregate(item))),
        "by": writer.groups(groups, items),
        "period": _period(writer.filters),
        "filters": writer.filters,
        "having": having,
        "order_by": [
            "-" * bool(order.args.get("desc")) + writer.group(order.this)
            for order in clause(select, "order")
        ],
        "limit": limit and groups and limit.expression.to_py(),
    }
    return {key: value for key, value in question.items() if value}


class _Writer:
    def __init__(self, select: exp.Expr, root: str) -> None:
        self.root, self.paths = root, {root: ""}
        self.filters: dict[str, Any] = {}
        joins = select.args.get("joins") or []
        for join in joins * len(joins):  # They may come in any order.
            key, *others = conjuncts(join.args["on"])
            for near, far in [(key.this, key.expression), (key.expression, key.this)]:
                link = attribute_of(near)
                if link and link.target is attribute_of(far) and near.table in self.paths:
                    self.paths[far.table] = f"{self.paths[near.table]}{link.column.name}__"
                    if join.side and (others or far.table != join.this.alias):
                        raise Inexpressible  # It keeps the rows that have no child.
                    if link.column.field.null and not join.side:
                        self.filters[f"{self.paths[far.table]}isnull"] = False
        if len(self.paths) <= len(joins):
            raise Inexpressible

    def groups(self, groups: list[exp.Expr], shown: list[exp.Expr]) -> list[str]:
        """A relation stands for a name and a key that only keeps two of that name apart."""
        names = list(dict.fromkeys(self.group(node) for node in groups))
        for node in groups:
            attribute, key = attribute_of(node), self.group(node)
            if attribute and attribute.is_key and node not in shown and key in names:
                relation, titles = (
                    key.rpartition("__")[0],
                    (attribute.target or attribute).entity.titles,
                )
                if len(titles) == 1 and (title := f"{relation}__{titles[0].column.name}") in names:
                    names = [relation if name == title else name for name in names if name != key]
        return names

    def group(self, node: exp.Expr) -> str:
        """A foreign key alone would be shown by its row's name."""
        target = attribute.target if (attribute := attribute_of(node)) else None
        return self.name(node) + (f"__{target.column.name}" if target else "")

    def name(self, node: exp.Expr) -> str:
        """That of a path, a group or a measure."""
        if attribute := attribute_of(node):
            return f"{self.paths[node.text('table')]}{attribute.column.name}"
        if metric := metric_of(node):
            return f"{self.paths[node.this.table]}{metric}"
        match node:
            case exp.Year() | exp.Month() | exp.Day():
                return f"{self.name(node.this)}:{BUCKETS[type(node)]}"
            case exp.Count(this=exp.Distinct(expressions=[exp.Column() as value])):
                return f"{self.name(value)}__distinct"
            case exp.Count(this=exp.Star() | exp.Literal()):
                return "count"
            case exp.Count() if (counted := attribute_of(node.this)) and counted.is_key:
                is_optional = counted.column.field.null and node.this.table == self.root
                return f"{self.name(node.this)}__count" if is_optional else "count"
            case exp.Count() | exp.Sum() | exp.Avg() | exp.Min() | exp.Max() if attribute_of(
                node.this
            ):
                if isinstance(node, exp.Min | exp.Max) or node.this.table == self.root:
                    return f"{self.name(node.this)}__{node.key}"
        raise Inexpressible

    def add_filter(self, filters: dict[str, Any], node: exp.Expr) -> None:
        value: Any
        if isinstance(node, exp.Or):
            options = list(node.flatten())
            if not all(isinstance(o, exp.EQ) and o.this == options[0].this for o in options):
                raise Inexpressible
            node = exp.In(
                this=options[0].this.copy(), expressions=[o.expression.copy() for o in options]
            )
        test = node.this if isinstance(node, exp.Not) else node
        is_negated = test is not node or bool(node.args.get("negate"))
        if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null):
            lookup, value = "isnull", not is_negated
        elif not is_negated and (found := lookup_of(node)):
            lookup, values = found[0], [_value(part) for part in found[1]]
            value = values if lookup in ("in", "range") else values[0]
            if isinstance(node, exp.Like | exp.ILike) and {"%", "_"} & set(value):
                raise Inexpressible
        else:
            raise Inexpressible
        key = f"{self.name(test.this)}__{lookup}".removesuffix("__exact")
        if filters.setdefault(key, value) != value:
            raise Inexpressible


def _value(node: exp.Expr) -> Any:
    if isinstance(node, exp.Placeholder):
        return f":{node.name}"
    if node.is_string and node.name.startswith(":"):
        raise Inexpressible  # It would be read as a parameter.
    if not isinstance(node, exp.Literal | exp.Boolean):
        raise Inexpressible
    return node.to_py() if node.is_int or isinstance(node, exp.Boolean) else node.name


def _period(filters: dict[str, Any]) -> dict[str, str] | None:
    """Take a named period out of the filters. As a period it can be changed on the block."""
    for key, start in filters.items():
        field, name = key.removesuffix("__gte"), str(start)[1:].removesuffix("_start")
        if start == f":{name}_start" and filters.get(f"{field}__lt") == f":{name}_after":
            del filters[key], filters[f"{field}__lt"]
            return {"field": field, "name": name}
    return None
