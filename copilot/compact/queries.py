"""From a draft to a checked call of `query_metrics` or `query_db`."""

from dataclasses import dataclass
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from pydantic import ValidationError
from sqlglot import Dialect, exp

from copilot.blocks.spec import Source
from copilot.compact.catalog import Catalog, Entity
from copilot.compact.constants import BUCKETS, check_constants
from copilot.compact.drafts import (
    UnusableDraft,
    attribute_of,
    clause,
    column,
    conjuncts,
    is_aggregate,
    own,
)
from copilot.compact.joins import follows_a_key, resolve
from copilot.compact.questions import Inexpressible, question_of
from copilot.compact.readings import absence_of, ends_of, headings, reading_of, root_of
from copilot.compact.values import Values
from copilot.verified.metrics import plan_of
from mcp_tools.errors import ToolError
from mcp_tools.features import Feature
from mcp_tools.metrics import reading as metrics_reading
from mcp_tools.metrics.selection import GroupSelection
from mcp_tools.periods import Calendar
from mcp_tools.sql.databases import connection_for

MAX_COLUMNS_SHOWN = 8
# With these, SQL would give the same wrong figure.
WRONG_FIGURES = ("lifetime_figure", "not_additive", "mixed_currencies")
# How many characters of an ISO date name its year, month or day.
_LENGTHS = {"year": 4, "month": 7, "day": 10}


class _NullsAreLarge(Dialect):
    """Sorts nulls as PostgreSQL does, so the SQL says where they go when that database needs it."""

    NULL_ORDERING = "nulls_are_large"


@dataclass(frozen=True)
class Query:
    source: Source
    reading: str
    figures: list[bool]  # for each column, whether it is an amount or a count
    is_over_time: bool
    is_summary: bool  # whether it is grouped or ranked
    tables: list[Entity]


def check_query(tree: exp.Expr, catalog: Catalog, values: Values) -> Query:
    calendar, selects = Calendar(catalog.caller), _sides(tree)
    for select in selects:
        resolve(select, catalog)
    check_constants(tree, values, calendar)
    for select in tree.find_all(exp.Select):
        _check_shape(select)
        _check_joins(select)
    if isinstance(tree, exp.Union) and all(map(is_aggregate, selects[0].expressions)):
        raise UnusableDraft("Those totals would stand under one heading. Write one SELECT.")
    if isinstance(tree, exp.Select):
        _complete_columns(tree)
    first = selects[0]
    is_over_time = any(type(item) in BUCKETS for item in clause(first, "group"))
    is_summary = bool(first.args.get("group") or first.args.get("limit"))
    if asked := _as_question(tree, catalog):
        source, reading = asked
        figures = [
            key == "measures" for key in ("by", "measures") for _ in source.args.get(key, ())
        ]
    else:
        figures = list(map(_is_figure, first.expressions))
        reading = str(capfirst(reading_of(tree, calendar)))
        if not catalog.caller.can(Feature.WRITE_SQL):
            cause = _(
                "I can give counts and totals. This needs the permission to write SQL: %(reading)s."
            )
            raise UnusableDraft("", cause % {"reading": reading})
        labels = zip(first.expressions, headings(first, calendar), strict=True)
        first.set("expressions", [item.as_(label, quoted=True) for item, label in labels])
        source = Source.of_sql(_written(tree, first), None, None)
    tables = [e for each in tree.find_all(exp.Select) for e in each.meta["scope"].sources.values()]
    return Query(source, reading, figures, is_over_time, is_summary, tables)


def overview(alias: str, entity: Entity) -> list[exp.Column]:
    others = [a for a in entity.attributes.values() if not (a.is_key or a.column.is_masked)]
    shown = list(dict.fromkeys([*entity.titles, *others] or entity.attributes.values()))
    return [column(alias, attribute) for attribute in shown[:MAX_COLUMNS_SHOWN]]


def _sides(tree: exp.Expr) -> list[exp.Select]:
    if isinstance(tree, exp.SetOperation) and not (
        tree.args.get("order") or tree.args.get("limit")
    ):
        return _sides(tree.left.unnest()) + _sides(tree.right.unnest())
    if not isinstance(tree, exp.Select):
        raise UnusableDraft("Reply with one plain SQL statement and nothing else.")
    return [tree]


def _check_shape(select: exp.Select) -> None:
    """SQLite runs each of these, and answers from a row of its own choosing."""
    sources = select.meta["scope"].sources
    items: list[exp.Expr] = []
    for item in select.expressions:
        alias = item.meta.get("alias") or next(iter(sources))
        is_star = isinstance(item, exp.Star) and alias in sources
        items += overview(alias, sources[alias]) if is_star else [item]
    select.set("expressions", items)
    later = [*clause(select, "order"), *filter(None, [select.args.get("having")])]
    if select.args.get("group") or any(map(is_aggregate, [*items, *later])):
        bare = [item for item in items if not is_aggregate(item) and item.find(exp.Column)]
        if bare and not select.args.get("group") and any(own(select, exp.Min, exp.Max)):
            raise UnusableDraft("To find the row with the most or least, use ORDER BY and LIMIT.")
        groups = [group for group in clause(select, "group") if not is_aggregate(group)]
        if select.args.get("group") and not groups:
            raise UnusableDraft("Group by a column, and not by a total.")
        groups = list(dict.fromkeys([*groups, *(item.copy() for item in bare)]))
        if not groups and select.args.get("order"):
            raise UnusableDraft("A total has one row. To rank rows, select their columns.")
        select.set("group", exp.Group(expressions=groups) if groups else None)
        for node in (node for part in later for node in own(part, exp.Column)):
            if not (node.find_ancestor(exp.AggFunc) or node in groups or node.parent in groups):
                raise UnusableDraft(f"{node.sql()} is neither grouped nor inside an aggregate.")
    if (limit := select.args.get("limit")) and not limit.expression.is_int:
        raise UnusableDraft("LIMIT takes a number.")
    comparison = select.parent.parent if isinstance(select.parent, exp.Subquery) else None
    if isinstance(comparison, exp.Predicate):
        outer, inner = attribute_of(comparison.this), attribute_of(items[0])
        is_keyed = outer and inner and (outer.is_key or inner.is_key)
        if is_keyed and not follows_a_key(comparison.this, items[0]):
            raise UnusableDraft(f"{outer} and {inner} are not the same key.")
        if inner and isinstance(comparison, exp.In) and inner.column.field.null:
            # One null would make NOT IN true of nothing.
            select.meta["not_null"] = items[0].copy()
        elif inner and not (isinstance(comparison, exp.In) or limit):
            if not isinstance(comparison, exp.EQ):
                raise UnusableDraft("That sub-query can give several rows. Use MIN or MAX in it.")
            comparison.replace(exp.In(this=comparison.this, query=comparison.expression))
            return
    is_value = comparison and not isinstance(comparison, exp.In | exp.SetOperation | exp.Subquery)
    if is_value and not _has_one_row(select):
        raise UnusableDraft("That sub-query can give several rows. Use MIN or MAX in it.")


def _has_one_row(select: exp.Select) -> bool:
    if (limit := select.args.get("limit")) and limit.expression.name == "1":
        return True
    tests = [test for test in conjuncts(select.args.get("where")) if isinstance(test, exp.EQ)]
    fixed = [side for test in tests for side in test.iter_expressions()]
    if select.args.get("group") or any(map(is_aggregate, select.expressions)):
        return all(group in fixed for group in clause(select, "group"))
    own_columns = (attribute_of(side) for side in fixed if side.text("table") == root_of(select))
    return any(each and each.column.field.unique for each in own_columns)


def _check_joins(select: exp.Select) -> None:
    """The reading tells of the root's rows, and a joined row need not be one of those."""
    root, counts = root_of(select), list(own(select, exp.Count))
    of_rows = [count for count in counts if isinstance(count.this, exp.Star | exp.Literal | None)]
    for join in select.args.get("joins") or ():
        if not join.side or absence_of(join):
            continue
        link, alias = ends_of(join)[0], join.this.alias
        if link.text("table") != alias and conjuncts(join.args["on"])[1:]:
            raise UnusableDraft("A condition in that ON leaves no row out. Put it in WHERE.")
        # A parent with no child has a row too, which only a test for null can mean to count.
        if alias == root and not any(own(select.args.get("where") or exp.Null(), exp.Is)):
            key = select.meta["scope"].sources[alias].key
            for count in of_rows:
                count.set("this", column(alias, key) if key else link.copy())


def _complete_columns(select: exp.Select) -> None:
    """Show what the rows are ranked or tested by, and their names. Show no row twice."""
    items, sources = select.expressions, select.meta["scope"].sources
    is_grouped, is_distinct = bool(select.args.get("group")), bool(select.args.get("distinct"))
    for key in clause(select, "group"):
        if (attribute := attribute_of(key)) and attribute is attribute.entity.key:
            names = [column(key.text("table"), title) for title in attribute.entity.titles]
            names = [name for name in names if name not in items]
            select.set("expressions", items := [*names, *items])
            select.group_by(*names, copy=False)
    if is_distinct or (any(map(is_aggregate, items)) and not is_grouped):
        return
    tests = list(own(select.args.get("having") or exp.Null(), exp.AggFunc))
    items = [*items, *(order.this.copy() for order in clause(select, "order"))]
    items += [test.copy() for test in tests]
    groups = clause(select, "group")
    items = [*(g.copy() for g in groups if not ((a := attribute_of(g)) and a.is_key)), *items]
    owners = {node.table for item in items for node in item.find_all(exp.Column)} & sources.keys()
    if not is_grouped and len(owners) == 1:
        entity = sources[alias := owners.pop()]
        items = [*(column(alias, title) for title in entity.titles), *items]
        if root_of(select) != alias and entity.key and all(map(attribute_of, items)):
            select.meta["once"] = [column(alias, entity.key), *(item.copy() for item in items)]
    select.set("expressions", list(dict.fromkeys(items)))


def _is_figure(item: exp.Expr) -> bool:
    attribute = attribute_of(item.this if isinstance(item, exp.Min | exp.Max) else item)
    return attribute.is_quantity if attribute else type(item) not in BUCKETS


def _as_question(tree: exp.Expr, catalog: Catalog) -> tuple[Source, str] | None:
    try:
        source = Source.of_query(question_of(tree))
        plan = plan_of(catalog.caller, source)
        return source, metrics_reading.reading_of(plan, GroupSelection(plan))
    except (Inexpressible, ValidationError, ToolError) as error:
        if isinstance(error, ToolError) and error.code in WRONG_FIGURES:
            raise UnusableDraft(error.message) from None
        for node in tree.find_all(exp.Column):
            if "metric" in node.meta:
                raise UnusableDraft(f"{node.name} works only in a plain SELECT.") from None
        return None


def _written(tree: exp.Expr, first: exp.Select) -> str:
    """With the database's own names."""
    for select in tree.find_all(exp.Select):
        if key := select.meta.get("not_null"):
            select.where(key.is_(exp.null()).not_(), copy=False)
        if columns := select.meta.get("once"):
            select.group_by(*dict.fromkeys(columns), copy=False)
    node: Any
    for node in reversed(list(tree.walk())):
        if attribute := attribute_of(node):
            node.set("this", exp.to_identifier(attribute.column.db_name, quoted=True))
        elif type(node) in BUCKETS:
            length = exp.Literal.number(_LENGTHS[BUCKETS[type(node)]])
            text = exp.cast(node.this, "text")
            node.replace(exp.Substring(this=text, start=exp.Literal.number(1), length=length))
        elif isinstance(node, exp.Like):
            node.replace(exp.ILike(**node.args))  # Nobody who searches means the letter case.
        elif isinstance(node, exp.Div):
            node.set("this", exp.paren(node.this * 1.0))  # Whole numbers would be rounded down.
            node.set("typed", False)
            node.set("safe", False)
        elif isinstance(node, exp.Ordered):
            node.set("nulls_first", False)  # The cheapest is not one that has no price.
    table = next(iter(first.meta["scope"].sources.values())).table
    is_sqlite = connection_for(table.database).vendor == "sqlite"
    return tree.sql(None if is_sqlite else _NullsAreLarge)
