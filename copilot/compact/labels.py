"""A query's columns and filters in the user's words, so that they can see what was looked up."""

from django.utils.translation import gettext as _
from sqlglot import exp

from copilot.compact.catalog import Catalog, Entity
from copilot.compact.drafts import attribute_of, conjuncts, root_of

_SIGNS: dict[type[exp.Expr], str] = {
    exp.EQ: "=",
    exp.In: "=",
    exp.NEQ: "≠",
    exp.LT: "<",
    exp.LTE: "≤",
    exp.GT: ">",
    exp.GTE: "≥",
    exp.Add: "+",
    exp.Sub: "\N{MINUS SIGN}",
    exp.Mul: "\N{MULTIPLICATION SIGN}",
    exp.Div: "÷",
}


def label_of(node: exp.Expr, root: Entity, catalog: Catalog) -> str:
    if attribute := attribute_of(node, catalog):
        entity = attribute.entity
        if entity is root or entity.name in attribute.name:
            return attribute.label
        owner = str(entity.table.model._meta.verbose_name)
        return owner if [attribute] == entity.titles else f"{owner} {attribute.label}"
    parts = [label_of(part, root, catalog) for part in node.iter_expressions()]
    match node:
        case exp.Count():
            is_of_values = isinstance(node.this, exp.Distinct)
            counted = attribute_of(node.find(exp.Column), catalog)
            if counted and is_of_values and not counted.is_key:
                return _("different values of %(column)s") % {"column": counted.label}
            entity = (counted.target or counted).entity if counted and is_of_values else root
            return _("number of %(things)s") % {"things": entity.label}
        case exp.Sum():
            return _("sum of %(column)s") % {"column": parts[0]}
        case exp.Avg():
            return _("average %(column)s") % {"column": parts[0]}
        case exp.Min():
            return _("minimum %(column)s") % {"column": parts[0]}
        case exp.Max():
            return _("maximum %(column)s") % {"column": parts[0]}
        case exp.Year() | exp.Month() | exp.Day():
            return {"year": _("year"), "month": _("month"), "day": _("day")}[node.key]
        case exp.Literal():
            return node.name
        case exp.Boolean():
            return _("yes") if node.this else _("no")
        case exp.Select():
            return label_of(node.expressions[0], root, catalog)
    return f" {_SIGNS.get(type(node), '')} ".join(parts) or node.key


def describe_condition(node: exp.Expr, root: Entity, catalog: Catalog) -> str:
    def describe(part: exp.Expr) -> str:
        return describe_condition(part, root, catalog)

    match node:
        case exp.Paren():
            return describe(node.this)
        case exp.Or():
            return _("%(one)s or %(other)s") % {
                "one": describe(node.left),
                "other": describe(node.right),
            }
        case exp.And():
            return ", ".join(map(describe, conjuncts(node)))
        case exp.Not(this=exp.EQ()):
            return describe(exp.NEQ(**node.this.copy().args))
        case exp.Not(this=exp.Is(this=key)) if entity := _keyed_by(key, catalog):
            return _("has %(things)s") % {"things": entity.label}
        case exp.Is(this=key) if entity := _keyed_by(key, catalog):
            return _("has no %(things)s") % {"things": entity.label}
        case exp.Not():
            return _("not (%(condition)s)") % {"condition": describe(node.this)}
        case exp.In() if inner := node.find(exp.Select):
            having = _("has %(things)s") % {"things": root_of(inner, catalog).label}
            return ", ".join([having, *map(describe, conjuncts(inner.args.get("where")))])
    subject, *others = [label_of(part, root, catalog) for part in node.iter_expressions()] or [""]
    if attribute := attribute_of(node.this, catalog):
        others = [attribute.choices.get(other, other) for other in others]
    words = {"column": subject, "value": " \N{EN DASH} ".join(others)}
    if isinstance(node, exp.Is):
        text = _("%(column)s is empty") % words
    elif isinstance(node, exp.Like | exp.ILike):
        words["value"] = words["value"].replace("%", " ").strip()
        text = _("%(column)s contains “%(value)s”") % words
    else:
        separator = " \N{EN DASH} " if isinstance(node, exp.Between) else ", "
        text = f"{subject} {_SIGNS.get(type(node), '=')} {separator.join(others)}"
    return _("not (%(condition)s)") % {"condition": text} if node.args.get("negate") else text


def _keyed_by(node: exp.Expr, catalog: Catalog) -> Entity | None:
    attribute = attribute_of(node, catalog)
    return attribute.entity if attribute and attribute is attribute.entity.key else None
