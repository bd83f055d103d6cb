"""A query in the user's words, so that a misreading shows. What cannot be said is not run."""

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from sqlglot import exp

from copilot.compact.constants import BUCKETS, day_of
from copilot.compact.drafts import UnusableDraft, attribute_of, clause, conjuncts, is_aggregate
from copilot.compact.joins import Scope
from mcp_tools.metrics import wording
from mcp_tools.periods import Calendar

MAX_COLUMNS_NAMED = 4
LOOKUPS: dict[type[exp.Expr], str] = {
    **{exp.EQ: "exact", exp.NEQ: "ne", exp.In: "in", exp.Between: "range"},
    **{exp.GT: "gt", exp.GTE: "gte", exp.LT: "lt", exp.LTE: "lte"},
}
_SIGNS = {exp.Add: "+", exp.Sub: "-", exp.Mul: "\N{MULTIPLICATION SIGN}", exp.Div: "÷"}


def ends_of(join: exp.Join) -> tuple[exp.Expr, exp.Expr]:
    """The foreign key that a join follows, and the key that it refers to."""
    far, near = conjuncts(join.args["on"])[0].iter_expressions()
    link = attribute_of(near)
    return (near, far) if link and link.target is attribute_of(far) else (far, near)


def absence_of(join: exp.Join) -> exp.Expr | None:
    """The `IS NULL` with which a LEFT JOIN keeps only the rows that have no child."""
    link, alias = ends_of(join)[0], join.this.alias
    if not (join.side and join.parent and link.text("table") == alias):
        return None
    for test in conjuncts(join.parent.args.get("where")):
        is_null = isinstance(test, exp.Is) and isinstance(test.expression, exp.Null)
        attribute = attribute_of(test.this) if is_null and not test.args.get("negate") else None
        is_required = attribute and attribute.is_required and test.this.table == alias
        if attribute and (is_required or test.this == link):
            return test
    return None


def root_of(select: exp.Expr) -> str | None:
    """The alias of the table that has one row for each joined row, if there is one."""
    aliases = set(select.meta["scope"].sources)
    for join in select.args.get("joins") or ():
        link, key = ends_of(join)
        aliases.discard((link if absence_of(join) else key).text("table"))
    return aliases.pop() if len(aliases) == 1 else None


def lookup_of(node: exp.Expr) -> tuple[str, list[exp.Expr]] | None:
    """A comparison as Django would name it, with what the column is compared with."""
    others = [part for part in node.iter_expressions() if part is not node.this]
    if isinstance(node, exp.Like | exp.ILike) and others[0].is_string:
        pattern = others[0].name
        ends = pattern.startswith("%") + 2 * pattern.endswith("%")
        name = ["iexact", "iendswith", "istartswith", "icontains"][ends]
        return name, [exp.Literal.string(pattern.strip("%"))]
    return (LOOKUPS[type(node)], others) if type(node) in LOOKUPS else None


class Reader:
    """Words the parts of one SELECT."""

    def __init__(self, select: exp.Expr, calendar: Calendar) -> None:
        self.select, self.calendar = select, calendar
        scope: Scope = select.meta["scope"]
        self.sources = scope.sources
        self.root = self.sources[root_of(select) or next(iter(self.sources))]
        self.joins: list[exp.Join] = select.args.get("joins") or []

    def reading(self, names_columns: bool = True) -> str:
        select, items = self.select, self.select.expressions
        groups = clause(select, "group")
        if measures := [self.label(item) for item in items if is_aggregate(item)]:
            subject = wording.all_of(measures)
            if not any(isinstance(item, exp.Count) for item in items):
                subject = wording.of(subject, self.root.label)
        else:
            subject = self.root.label
        if groups:
            names = {"measures": subject, "groups": wording.all_of(map(self.label, groups))}
            subject = _("%(measures)s by %(groups)s") % names
        joined = [conjuncts(join.args["on"])[1:] for join in self.joins if not absence_of(join)]
        conditions = [*conjuncts(select.args.get("where")), *conjuncts(select.args.get("having"))]
        conditions += [condition for own in joined for condition in own]
        clauses = [wording.where(subject, map(self.condition, conditions))]
        if names_columns and not measures and len(items) <= MAX_COLUMNS_NAMED:
            columns = wording.all_of(map(self.label, items))
            clauses.append(_("showing %(columns)s") % {"columns": columns})
        if select.args.get("distinct"):
            clauses.append(_("each once"))
        for order in clause(select, "order"):
            ends = _("lowest %(column)s first"), _("highest %(column)s first")
            clauses.append(ends[bool(order.args.get("desc"))] % {"column": self.label(order.this)})
        if limit := select.args.get("limit"):
            clauses.append(_("at most %(count)s") % {"count": limit.expression.name})
        return ", ".join(clauses)

    def label(self, node: exp.Expr) -> str:
        if attribute := attribute_of(node):
            if role := self._role(node):
                return wording.of(attribute.label, role)
            if attribute.entity is self.root:
                return attribute.label
            return wording.of(attribute.label, attribute.entity.table.model._meta.verbose_name)
        if day := day_of(node, self.calendar):
            return wording.span(day, day)
        match node:
            case exp.Count(this=exp.Distinct(expressions=[value])):
                return str(wording.AGGREGATES["distinct"] % {"value": self.label(value)})
            case exp.Count() if attribute_of(node.this) and not self._is_in_every_row(node.this):
                return str(wording.AGGREGATES["count"] % {"value": self.label(node.this)})
            case exp.Count() if isinstance(node.this, exp.Star | exp.Literal | exp.Column | None):
                return _("number of %(records)s") % {"records": self.root.label}
            case exp.Sum() | exp.Avg() | exp.Min() | exp.Max():
                return str(wording.AGGREGATES[node.key] % {"value": self.label(node.this)})
            case exp.Year() | exp.Month() | exp.Day():
                return wording.of(wording.UNITS[BUCKETS[type(node)]], self.label(node.this))
            case exp.Add() | exp.Sub() | exp.Mul() | exp.Div():
                return f"{self.label(node.left)} {_SIGNS[type(node)]} {self.label(node.right)}"
            case exp.Literal() | exp.Neg(this=exp.Literal()):
                return str(node.to_py()) or _("empty")
            case exp.Boolean():
                return _("yes") if node.this else _("no")
            case exp.Paren():
                return f"({self.label(node.this)})"
            case exp.Round() if node.text("decimals") in ("", "0", "1"):
                return _("%(value)s (rounded)") % {"value": self.label(node.this)}
            case exp.Round() if node.text("decimals").isdigit():
                return self.label(node.this)
            case exp.Coalesce(expressions=[exp.Literal(this="0")]):
                is_felt = node.find_ancestor(exp.Avg, exp.Min, exp.Max, exp.Predicate)
                return wording.logic([self.label(node.this), *["0"] * bool(is_felt)], "OR", False)
            case exp.Subquery():
                return f"({reading_of(node.unnest(), self.calendar)})"
        raise UnusableDraft(f"Write it more simply, without {node.sql()[:60]}.")

    def condition(self, node: exp.Expr) -> str:
        for join in (join for join in self.joins if absence_of(join) is node):
            tests = map(self.condition, conjuncts(join.args["on"])[1:])
            records = wording.where(self.sources[join.this.alias].label, tests)
            return wording.presence(records, False)
        if node.args.get("negate"):
            (plain := node.copy()).set("negate", None)
            return wording.logic([self.condition(plain)], "AND", True)
        match node:
            case exp.Paren():
                return self.condition(node.this)
            case exp.And() | exp.Or():
                return wording.logic(
                    list(map(self.condition, node.flatten())), node.key.upper(), False
                )
            case exp.Not(this=exp.Is(expression=exp.Null()) as test):
                return wording.emptiness(self.label(test.this), False)
            case exp.Not(this=test) if related := self._related(test):
                return wording.presence(related, False)
            case _ if related := self._related(node):
                return wording.presence(related, True)
            case exp.Not():
                return wording.logic([self.condition(node.this)], "AND", True)
            case exp.Is(expression=exp.Null()):
                return wording.emptiness(self.label(node.this), True)
        if not (found := lookup_of(node)):
            return self.label(node)
        lookup, others = found
        choices = attribute.choices if (attribute := attribute_of(node.this)) else {}
        texts = [choices.get(text, text) for text in map(self.label, others)]
        lookup = "lte" if lookup == "lt" and day_of(others[0], self.calendar) else lookup
        # A sub-query's reading is longer than `comparison` lets a value be.
        marks = [f"\0{at}\0" for at in range(len(texts))]
        parts = wording.comparison(self.label(node.this), (lookup,), marks).split("\0")
        return "".join(texts[int(part)] if at % 2 else part for at, part in enumerate(parts))

    def _role(self, node: exp.Expr) -> str:
        """A table that is there twice is known by the foreign key that leads to it."""
        alias = node.text("table")
        is_twice = sum(each is self.sources.get(alias) for each in self.sources.values()) > 1
        links = (link for link, key in map(ends_of, self.joins) if key.text("table") == alias)
        link = attribute_of(next(links, None))
        return link.label if link and is_twice else ""

    def _is_in_every_row(self, node: exp.Expr) -> bool:
        """Whether to count this column is to count the root's rows."""
        attribute, ends = attribute_of(node), [e for join in self.joins for e in ends_of(join)]
        is_key = attribute and attribute.is_key and (attribute.is_required or node in ends)
        return bool(is_key and root_of(self.select))

    def _related(self, test: exp.Expr) -> str:
        """The rows whose presence a sub-query tests for."""
        key, inner = attribute_of(test.this), test.args.get("query") or test.this
        is_by_key = isinstance(test, exp.In) and key and key is key.entity.key
        if (is_by_key or isinstance(test, exp.Exists)) and isinstance(inner.unnest(), exp.Select):
            return Reader(inner.unnest(), self.calendar).reading(names_columns=False)
        return ""


def reading_of(query: exp.Expr, calendar: Calendar) -> str:
    if not isinstance(query, exp.SetOperation):
        return Reader(query, calendar).reading()
    sentences = {
        "union": _("%(one)s, together with %(other)s"),
        "intersect": _("%(one)s, if also among %(other)s"),
        "except": _("%(one)s, except %(other)s"),
    }
    one, other = (reading_of(side.unnest(), calendar) for side in (query.left, query.right))
    return sentences[query.key] % {"one": one, "other": other}


def headings(select: exp.Expr, calendar: Calendar) -> list[str]:
    labels: list[str] = []
    for item in select.expressions:
        label = str(capfirst(Reader(select, calendar).label(item)))[:50]
        labels.append(f"{label} {len(labels) + 1}" if label in labels else label)
    return labels
