"""From a draft to the SQL that `query_db` runs."""

from dataclasses import dataclass
from typing import Any, cast

from django.utils.formats import date_format
from django.utils.text import capfirst
from sqlglot import Dialect, exp

from copilot.compact import periods
from copilot.compact.bounds import mend_bounds
from copilot.compact.catalog import Attribute, Catalog, identifier
from copilot.compact.conditions import mend_conditions
from copilot.compact.drafts import (
    UnusableDraft,
    aggregates,
    attribute_of,
    conjuncts,
    resolve,
    root_of,
    spell,
)
from copilot.compact.joins import add_joins
from copilot.compact.labels import describe_condition, label_of
from copilot.compact.reading import Reading
from copilot.compact.shape import mend_shape
from mcp_tools.periods import DAY
from mcp_tools.sql.databases import connection_for

# How many characters of an ISO date name its year, month or day.
DATE_PARTS: dict[type[exp.Expr], int] = {exp.Year: 4, exp.Month: 7, exp.Day: 10}


class _NullsAreLarge(Dialect):
    """Sorts nulls as PostgreSQL does, so the SQL says where they go when that database needs it."""

    NULL_ORDERING = "nulls_are_large"


@dataclass(frozen=True)
class Query:
    sql: str
    params: dict[str, str]  # today's values of the relative dates
    draft: str  # as mended, for a follow-up to build on
    filters: list[str]  # in the user's words
    figures: list[bool]  # for each column, whether it is an amount or a count
    is_grouped: bool
    is_over_time: bool
    is_ranked: bool

    @property
    def args(self) -> dict[str, Any]:
        return {"sql": self.sql, "params": self.params} if self.params else {"sql": self.sql}


def build_query(tree: exp.Expr, reading: Reading) -> Query:
    keys = resolve(tree, reading.catalog)
    assert isinstance(tree, exp.Select)
    mend_conditions(tree, reading)
    mend_bounds(tree, reading)
    mend_shape(tree, reading)
    return finish(tree, reading, keys)


def finish(select: exp.Select, reading: Reading, keys: set[Attribute]) -> Query:
    """Write out a draft that is resolved and mended. `keys` are the joins that it prefers."""
    catalog = reading.catalog
    draft = spell(select)
    root = root_of(select, catalog)
    conditions = conjuncts(select.args.get("where"))
    filters = [describe_condition(_with_days(c, reading), root, catalog) for c in conditions]
    items = select.expressions
    figures = [_is_figure(item, catalog) for item in items]
    is_grouped, is_ranked = bool(select.args.get("group")), bool(select.args.get("limit"))
    is_over_time = is_grouped and type(items[0]) in DATE_PARTS
    if is_grouped and not select.args.get("order"):
        by_size = not is_over_time and figures[-1]
        select.order_by(exp.Ordered(this=items[-by_size].copy(), desc=by_size), copy=False)
    labels: list[str] = []
    for item in items:
        label = capfirst(label_of(item, root, catalog))
        labels.append(f"{label} {len(labels) + 1}" if label in labels else label)
    aliased = [item.as_(label, quoted=True) for item, label in zip(items, labels, strict=True)]
    select.set("expressions", aliased)

    add_joins(select, catalog, {*keys, *reading.attributes})
    _write_dates(select, reading)
    _write_names(select, catalog)
    for search in list(select.find_all(exp.Like)):
        search.replace(exp.ILike(**search.args))  # nobody who searches means the letter case
    names = [node.name for node in select.find_all(exp.Placeholder)]
    params = {name: day.isoformat() for name in names if (day := reading.calendar.day(name))}
    is_sqlite = connection_for(root.table.database).vendor == "sqlite"
    sql = select.sql(None if is_sqlite else _NullsAreLarge)
    return Query(sql, params, draft, filters, figures, is_grouped, is_over_time, is_ranked)


def _with_days(condition: exp.Expr, reading: Reading) -> exp.Expr:
    """A copy for the user to read. A period's name is English, and hides which days it has."""
    copy = condition.copy()
    for literal in copy.find_all(exp.Literal):
        attribute = attribute_of(literal.parent and literal.parent.this, reading.catalog)
        is_date = attribute and attribute.is_date
        if is_date and (span := periods.bounds(literal.name, reading.calendar)):
            days = dict.fromkeys(map(date_format, (span[0], span[1] - DAY)))
            literal.set("this", " \N{EN DASH} ".join(days))
    return copy


def _is_figure(item: exp.Expr, catalog: Catalog) -> bool:
    inner = item.this if isinstance(item, exp.Min | exp.Max) else item
    if attribute := attribute_of(inner, catalog):
        return attribute.is_measure
    return bool(aggregates(item)) or isinstance(item, exp.Binary)


def _write_dates(select: exp.Select, reading: Reading) -> None:
    for node in list(select.find_all(*DATE_PARTS)):
        text = exp.Cast(this=node.this, to=exp.DataType.build("text"))
        length = exp.Literal.number(DATE_PARTS[type(node)])
        node.replace(exp.Substring(this=text, start=exp.Literal.number(1), length=length))
    for node in list(select.find_all(exp.Predicate)):
        attribute = attribute_of(node.this, reading.catalog)
        names = [part.name for part in node.iter_expressions() if isinstance(part, exp.Literal)]
        if attribute and attribute.is_date and names and not isinstance(node, exp.Like):
            node.replace(_date_range(node, names, reading))


def _date_range(node: exp.Expr, names: list[str], reading: Reading) -> exp.Expr:
    """Bounded by days' starts, which is right for a time as well as for a date."""
    spans: list[list[exp.Expr]] = []
    for name in names:
        if not (days := periods.bounds(name, reading.calendar)):
            raise UnusableDraft(
                f"'{name}' is no date. Write one like 'last month' or '2024-03-31'."
            )
        if relative := periods.parameters_for(name):
            spans.append([exp.Placeholder(this=parameter) for parameter in relative])
        else:
            spans.append([exp.Literal.string(day.isoformat()) for day in days])
    (start, end), date = spans[0], cast(exp.Column, node.this)
    match node:
        case exp.LT() | exp.LTE():
            return date < (start if isinstance(node, exp.LT) else end)
        case exp.GT() | exp.GTE():
            return date >= (end if isinstance(node, exp.GT) else start)
        case exp.Between():
            spans = [[start, spans[-1][1]]]
    within = exp.paren(exp.or_(*(exp.and_(date >= start, date < end) for start, end in spans)))
    return exp.not_(within) if isinstance(node, exp.NEQ) else within


def _write_names(select: exp.Select, catalog: Catalog) -> None:
    def name(text: str) -> exp.Identifier:
        return exp.to_identifier(text, quoted=identifier(text) != text)

    for node in list(select.find_all(exp.Column, exp.Table, exp.Ordered)):
        if attribute := attribute_of(node, catalog):
            node.set("this", name(attribute.column.db_name))
        elif isinstance(node, exp.Table):
            node.set("alias", exp.TableAlias(this=node.this))
            node.set("this", name(catalog.entities[node.name].table.db_name))
        elif isinstance(node, exp.Ordered):
            node.set("nulls_first", False)  # the cheapest is not one that has no price
