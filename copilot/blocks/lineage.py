"""What each output of written SQL is made from: for its unit, and for a filter that names it.

Where it cannot tell, it claims nothing.

A unit follows its column through sub-queries, SUM, AVG, MIN, MAX, ROUND, CASE, sums, differences
and division by a count. Money also keeps its currency when it is multiplied or divided by a
quantity: a count, a field of whole numbers, or a field with another unit. Any other product takes
the spec's unit, since its factor may be a rate of exchange.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from sqlglot import exp

from mcp_tools.sql.compiler.sources import table_named
from mcp_tools.sql.compiler.values import Origin
from mcp_tools.sql.narrowing import sources_of
from mcp_tools.tables import scales
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

USUAL_PLACES = 2

_KEEP_UNIT = ("abs", "ceil", "ceiling", "floor", "nullif", "round", "trunc")
_CHOOSE = ("coalesce", "ifnull", "greatest", "least")
_PICK_A_ROW = ("min", "max", "lag", "lead", "first_value", "last_value")
_AVERAGE = ("avg", "median", "stddev", "stddev_pop", "stddev_samp")
_BUCKETS = ("hour", "day", "week", "month", "quarter", "year")
# Functions that name the period of a date: how many arguments they take, and which is the date.
_PERIODS = {"date": (1, 0), "to_char": (2, 0), "date_trunc": (2, 1), "strftime": (2, 1)}


@dataclass(frozen=True)
class Lineage:
    origin: Origin | None = None  # the column whose unit it has
    # What each row has of that column, if it is certain. A period is a date's day, month or year.
    shows: Literal["", "value", "period"] = ""
    kind: Literal["", "constant", "count", "quotient"] = ""
    adds: bool = True  # false only where a sum of its rows is known to be wrong
    places: int | None = None
    bucket: str = ""
    scale: scales.Scale | None = None

    @property
    def unit(self) -> str:
        return self.origin.column.unit if self.origin else ""


Outputs = list[tuple[str, Lineage]]


def outputs_of(query: exp.Expr, tables: dict[str, Table]) -> Outputs:
    """Empty if even their number is uncertain."""
    return _Select(tables, {}).outputs(query)


class _Select:
    def __init__(self, tables: dict[str, Table], ctes: dict[str, Outputs]) -> None:
        self.tables, self.ctes = tables, dict(ctes)
        self.sources: dict[str, Outputs] = {}

    def outputs(self, query: exp.Expr) -> Outputs:
        for cte in query.ctes if isinstance(query, exp.Query) else ():
            if query.args["with_"].args.get("recursive"):
                self.ctes[cte.alias.lower()] = []
            self.ctes[cte.alias.lower()] = _renamed(self._inner(cte.this), cte)
        if isinstance(query, exp.Subquery):
            return self._inner(query.this)
        if isinstance(query, exp.SetOperation):
            pairs = zip(self._inner(query.left), self._inner(query.right), strict=False)
            return [(name, _either(left, right)) for (name, left), (_name, right) in pairs]
        if not isinstance(query, exp.Select):
            return []
        for source in sources_of(query):
            self._add_source(source)
        outputs: Outputs = []
        for output in query.selects:
            if not output.is_star:
                outputs.append((output.alias_or_name.lower(), self._trace(output.unalias())))
            elif starred := self._starred(query, output):
                outputs += starred
            else:
                return []
        group = query.args.get("group")
        if group and group.find(exp.Rollup, exp.Cube, exp.GroupingSets):
            # Its subtotals would be counted again.
            return [(name, replace(lineage, adds=False)) for name, lineage in outputs]
        return outputs

    def _inner(self, query: exp.Expr) -> Outputs:
        return _Select(self.tables, self.ctes).outputs(query)

    def _add_source(self, node: exp.Expr) -> None:
        outputs: Outputs = []
        if not isinstance(node, exp.Table):
            outputs = self._inner(node)
        elif not node.db and node.name.lower() in self.ctes:
            outputs = self.ctes[node.name.lower()]
        elif table := table_named(self.tables, node):
            outputs = [(c.db_name.lower(), _copy(table, c)) for c in table.columns.values()]
        self.sources[node.alias_or_name.lower()] = _renamed(outputs, node)

    def _starred(self, query: exp.Select, star: exp.Expr) -> Outputs:
        if isinstance(star, exp.Column):
            return self.sources.get(star.table.lower(), [])
        # USING and NATURAL merge some columns, and each database orders them in its own way.
        merges = any(j.args.get("using") or j.method for j in query.args.get("joins") or ())
        sources = self.sources.values()
        is_known = all(sources) and len(sources) == len(sources_of(query)) and not merges
        return [output for outputs in sources for output in outputs] if is_known else []

    def _trace(self, node: exp.Expr) -> Lineage:
        match node:
            case exp.Column():
                return self._column(node)
            case exp.Literal() if node.is_number:
                return Lineage(kind="constant", scale=scales.of_constant(Decimal(node.name)))
            case exp.Null():
                return Lineage(kind="constant", scale=scales.of_constant(Decimal(0)))
            case exp.Literal() | exp.Placeholder():
                return Lineage(kind="constant")
            case exp.Paren() | exp.Filter():
                return self._trace(node.this)
            case exp.Cast():
                cast = self._trace(node.this)
                return replace(cast, shows=_period_of(cast).shows)
            case exp.Extract():
                return _period_of(self._trace(node.expression))
            case exp.Neg():
                return replace(self._trace(node.this), shows="")
            case exp.Window():
                return replace(self._trace(node.this), adds=False)
            case exp.Subquery():
                inner = self._inner(node)
                return replace(inner[0][1], shows="") if inner else Lineage()
            case exp.Case():
                results = [*(each.args["true"] for each in node.args["ifs"]), node.args["default"]]
                return _alike([self._trace(result) for result in results if result])
            case exp.Add() | exp.Sub():
                left, right = self._trace(node.left), self._trace(node.right)
                scale = scales.added(left.scale, right.scale)
                return replace(_alike([left, right]), bucket="", scale=scale)
            case exp.Mul():
                left, right = self._trace(node.left), self._trace(node.right)
                return replace(_product(left, right), scale=scales.product(left.scale, right.scale))
            case exp.Div():
                is_whole = node.right.find(exp.Window, exp.Subquery) is not None
                left, right = self._trace(node.left), self._trace(node.right)
                scale = scales.quotient(left.scale, right.scale)
                return replace(_quotient(left, right, is_whole), scale=scale)
            case exp.WithinGroup():
                return _average(self._trace(node.expression.expressions[0].this))
            case exp.Anonymous() if node.expressions:
                return self._call(node.name.lower(), node.expressions)
        return Lineage()

    def _column(self, node: exp.Column) -> Lineage:
        meant = [each for alias, each in self.sources.items() if node.table.lower() in ("", alias)]
        found = [each for outputs in meant for name, each in outputs if name == node.name.lower()]
        return found[0] if len(found) == 1 and all(meant) else Lineage()

    def _call(self, name: str, arguments: list[exp.Expr]) -> Lineage:
        is_distinct = isinstance(arguments[0], exp.Distinct)
        if name == "count":
            return Lineage(kind="count", adds=not is_distinct, scale=scales.COUNT)
        if name in _CHOOSE:
            return _alike([self._trace(argument) for argument in arguments])
        count, position = _PERIODS.get(name, (0, 0))
        if len(arguments) == count:
            dated = self._trace(arguments[position])
            unit = arguments[0].name.lower() if name == "date_trunc" else ""
            bucket = dated.bucket if name == "date" else unit if unit in _BUCKETS else ""
            return replace(_period_of(dated), bucket=bucket)
        first = replace(self._trace(arguments[0]), shows="")
        if name == "sum":
            # The sum of a constant, as in `SUM(CASE WHEN … THEN 1 END)`, may count or price rows.
            kind = "" if first.kind == "constant" else first.kind
            return replace(first, kind=kind, adds=not is_distinct, scale=scales.summed(first.scale))
        if name in _PICK_A_ROW:
            return replace(first, adds=False)
        if name in _AVERAGE:
            return _average(first)
        if name in _KEEP_UNIT:
            return replace(first, places=None) if name == "round" else first
        return Lineage()


def _copy(table: Table, column: Column) -> Lineage:
    places = getattr(column.value_field, "decimal_places", None)
    return Lineage(Origin(table, column), "value", places=places, scale=scales.of_column(column))


def _period_of(date: Lineage) -> Lineage:
    is_date = date.shows and date.origin and date.origin.column.type in ("date", "datetime")
    return Lineage(date.origin, "period") if is_date else Lineage()


def _renamed(outputs: Outputs, node: exp.Expr) -> Outputs:
    names = [name.lower() for name in node.alias_column_names]
    return [
        (names[at] if at < len(names) else name, each) for at, (name, each) in enumerate(outputs)
    ]


def _either(left: Lineage, right: Lineage) -> Lineage:
    """One column of a UNION. A constant there may be in any unit."""
    return (
        _alike([left, right]) if left.kind == right.kind else Lineage(adds=left.adds & right.adds)
    )


def _alike(parts: Sequence[Lineage]) -> Lineage:
    """Terms or alternatives, which keep a unit only if all of them have it."""
    first, *others = [part for part in parts if part.kind != "constant"] or parts
    adds, places = all(part.adds for part in parts), _most_places(parts)
    scale = scales.shared([part.scale for part in parts])
    if any(_unit(other) != _unit(first) for other in others):
        return Lineage(adds=adds, places=places, scale=scale)
    return replace(first, shows="", adds=adds, places=places, scale=scale)


def _unit(lineage: Lineage) -> object:
    return lineage.kind, lineage.bucket, lineage.origin and lineage.origin.column.unit


def _product(left: Lineage, right: Lineage) -> Lineage:
    """It has a unit only if its factor cannot be a rate of exchange or a change of scale."""
    adds = left.adds & right.adds
    for amount, factor in ((left, right), (right, left)):
        if amount.unit and _keeps_unit(amount, factor):
            return Lineage(amount.origin, adds=adds, places=_most_places([left, right]))
    kinds = {left.kind, right.kind} - {"constant"}
    kind = kinds.pop() if len(kinds) == 1 else "" if kinds else "constant"
    places = _most_places([left, right, Lineage(places=USUAL_PLACES)])
    # Only a constant factor, as in `100.0 * COUNT(*)`, leaves a quotient or a constant one.
    return Lineage(kind="" if kind == "count" else kind, adds=adds, places=places)


def _keeps_unit(amount: Lineage, factor: Lineage) -> bool:
    """As 1.0 does, and as a quantity does with a price."""
    if factor.kind == "constant":
        return factor.scale == scales.of_constant(Decimal(1))
    is_whole = factor.origin and factor.origin.column.type == "integer"
    is_quantity = factor.kind == "count" or is_whole or factor.unit
    is_price = scales.is_currency(amount.unit) and not scales.is_currency(factor.unit)
    return bool(is_quantity) and is_price


def _quotient(left: Lineage, right: Lineage, is_of_the_whole: bool) -> Lineage:
    if right.kind == "constant":
        return _product(left, right)
    if (right.kind == "count" and left.origin) or _keeps_unit(left, right):
        return _average(left)
    return Lineage(kind="quotient", adds=left.adds and is_of_the_whole, places=USUAL_PLACES)


def _average(of: Lineage) -> Lineage:
    kind = "quotient" if of.kind == "constant" else of.kind
    places = max(of.places or 0, USUAL_PLACES)
    scale = scales.averaged(of.scale)
    return replace(of, shows="", kind=kind, adds=False, places=places, bucket="", scale=scale)


def _most_places(parts: Sequence[Lineage]) -> int | None:
    return max((part.places for part in parts if part.places is not None), default=None)
