"""From a measure's name, its arithmetic or a metric, to a figure and the aggregates behind it."""

from __future__ import annotations

import keyword
import re
from dataclasses import dataclass, replace
from typing import Any

from django.db import models
from django.db.models import ExpressionWrapper, F, Q, TextField, Value, functions
from django.db.models.expressions import CombinedExpression, Star
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.metrics import arithmetic, errors, wording
from mcp_tools.metrics.aggregates import Aggregate, Function
from mcp_tools.metrics.arguments import Measure
from mcp_tools.metrics.conditions import Condition, conditions_for
from mcp_tools.metrics.definitions import Metric
from mcp_tools.metrics.figures import FUNCTIONS, Amount, Figure, through
from mcp_tools.metrics.fragments import sql
from mcp_tools.metrics.joins import Joins, Node, guard, in_order, with_ancestors
from mcp_tools.metrics.kinds import PERCENT, ROW_CURRENCY, SYMBOLS, Kind
from mcp_tools.metrics.library import declared_on, metrics_on
from mcp_tools.metrics.models import NAME
from mcp_tools.metrics.terms import Term, Terms, column_term, unsupported
from mcp_tools.policy.access import Access
from mcp_tools.tables import scales
from mcp_tools.tables.table import Table

AGGREGATES = tuple(wording.AGGREGATES)
MAX_STEPS = 300
MAX_AGGREGATES = 100
_DJANGO = {models.Sum: "sum", models.Avg: "avg", models.Min: "min", models.Max: "max"}
_DJANGO |= {models.Count: "count"}


@dataclass(frozen=True)
class Context:
    """Where a measure's paths begin, and what it is a part of."""

    node: Node
    conditions: tuple[Condition, ...] = ()
    within: tuple[Any, ...] = ()  # the metrics and named measures that are being worked out

    @property
    def is_in_metric(self) -> bool:
        return any(isinstance(each, Metric) for each in self.within)


class Measures:
    def __init__(self, joins: Joins, asked: list[Measure] | None = None) -> None:
        self.joins = joins
        self.aggregates: list[Aggregate] = []
        self.metrics: dict[Metric, tuple[str, str]] = {}  # those in use: name and definition
        self._asked = {measure.name: measure for measure in asked or ()}
        self._steps = 0

    def figure(self, measure: Measure, context: Context | None = None) -> Figure:
        context = context or Context(self.joins.root, within=(measure.name,))
        own = conditions_for(self.joins, context.node, measure.filters)
        context = replace(context, conditions=(*context.conditions, *own))
        if measure.formula:
            figure = self._expression(arithmetic.parse(measure.formula), context)
            if not figure.aggregates:
                raise errors.invalid(_("“%(name)s” uses no measure."), name=measure.name)
            figure = replace(figure, label=bare(figure.label), phrase=bare(figure.phrase))
        elif measure.of:
            if measure.measure not in AGGREGATES:
                message = _("With `of`, the measure is an aggregate, and “%(name)s” is none.")
                raise errors.unknown(message, measure.measure or "", AGGREGATES)
            term = Terms(self.joins, context.node).term(arithmetic.parse(measure.of))
            figure = self._aggregated(measure.measure, term, _grain(term, context.node), context)
        else:
            figure = self._named(measure.measure or "", context)
        labels = [condition.label for condition in own]
        if not own:
            return figure
        phrase = f"({wording.where(figure.phrase, labels)})"
        return replace(figure, label=wording.where(figure.label, labels), phrase=phrase)

    def of_metric(self, name: str, metric: Metric, context: Context) -> Figure:
        if metric in context.within:
            raise errors.invalid(_("“%(name)s” is defined by itself."), name=name)
        context = replace(context, within=(*context.within, metric))
        if isinstance(metric.expression, Measure):
            figure = self.figure(metric.expression, context)
        else:
            figure = self._expression(metric.expression, context)
        if not figure.aggregates:
            raise errors.invalid(_("“%(name)s” uses no measure."), name=name)
        self.metrics.setdefault(metric, (name, bare(figure.phrase)))
        label = str(metric.label or name.replace("_", " "))
        # The rows' own currencies are the truth, whatever the metric says.
        keeps_unit = figure.kind.unit == ROW_CURRENCY or not metric.unit
        kind = figure.kind if keeps_unit else replace(figure.kind, unit=metric.unit)
        phrase = wording.of(label, context.node.label) if context.node.parent else label
        keeps_scale = keeps_unit or (metric.unit == PERCENT and scales.whole_of(figure.scale))
        scale = figure.scale if keeps_scale else scales.of_unit(metric.unit)
        return replace(figure, kind=kind, label=label, phrase=phrase, scale=scale)

    def _named(self, name: str, context: Context) -> Figure:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise errors.too_complex()
        name = name.strip()
        path_name, _separator, last = name.rpartition("__")
        if name == "count":
            return self._count(context.node, context)
        if path_name and last in AGGREGATES:
            return self._of_path(last, path_name, context)
        node: Node | None = context.node
        if path_name:
            node = self.joins.target(*self.joins.find(context.node, path_name))
        if node is None:
            raise errors.unknown(_("There is no aggregate “%(name)s”."), last, AGGREGATES)
        access, table = self.joins.access, node.table
        metric = declared_on(table).get(last) or metrics_on(access.caller, table).get(last)
        if metric and context.is_in_metric:
            return self.of_metric(last, metric, replace(context, node=node))
        # To a caller who cannot read all that is in a metric, there is no such metric.
        if metric and (definition := definition_of(access, table, last, metric)):
            self.metrics[metric] = (last, definition)  # as worded from its own model
            return self.of_metric(last, metric, replace(context, node=node))
        usable = {} if context.is_in_metric else usable_metrics(access, table)
        for meant, (metric, _definition) in usable.items():
            if last.replace("_", " ").lower() in [str(word).lower() for word in metric.synonyms]:
                message = _("“%(name)s” is a word for the metric “%(metric)s”. Ask for that.")
                raise ToolError(message % {"name": last, "metric": meant}, "unknown_field")
        valid = [*usable, *plain_measures(table)]
        message = _("There is no measure “%(name)s” on %(model)s.")
        model = table.model._meta.verbose_name
        error = errors.unknown(message, last, valid, "unknown_field", model=model)
        hint = _("A field's path can end in: %(valid)s.") % {
            "valid": ", ".join(f"__{each}" for each in AGGREGATES)
        }
        raise ToolError(f"{error.message} {hint}", error.code)

    def _of_path(self, function: str, name: str, context: Context) -> Figure:
        node, path = self.joins.find(context.node, name)
        if function in ("count", "distinct") and not path.rest:
            if target := self.joins.target(node, path):
                return self._count(target, context)
            if function == "count" and path.column and path.column.field.is_relation:
                function = "distinct"  # of related rows that the caller cannot list
            elif function == "count" and path.column:
                # Whether a value is null is true of a masked or a converted column too.
                cell, label = node.cell(path.column), Node(node.table).describe(path.column)
                term = Term(cell, Kind("text"), TextField(), label, ((node, None),))
                return self._aggregated("count", term, node, context)
        term = Terms(self.joins, context.node).term(F(name))
        return self._aggregated(function, term, node, context)

    def _expression(self, expression: Any, context: Context) -> Figure:
        if type(expression) is F:
            name = vars(expression)["name"]
            asked = None if context.is_in_metric else self._asked.get(name)
            if asked is None or name in context.within:
                return self._named(name, context)
            if asked.show:
                message = _("A formula cannot use “%(name)s”, which is a share or a running total.")
                raise errors.invalid(message, name=name)
            return self.figure(asked, replace(context, within=(*context.within, name)))
        if isinstance(expression, Value):
            return Figure.of_constant(expression.value)
        if isinstance(expression, models.Aggregate):
            return self._django_aggregate(expression, context)
        is_cast = isinstance(expression, functions.Cast) and isinstance(
            expression.output_field, models.FloatField | models.DecimalField
        )
        is_arithmetic = isinstance(expression, CombinedExpression) and (
            expression.connector in SYMBOLS
        )
        is_wrapper = is_cast or isinstance(expression, ExpressionWrapper)
        if not (is_wrapper or is_arithmetic or type(expression) in FUNCTIONS):
            raise unsupported(type(expression).__name__)
        parts = [self._expression(each, context) for each in expression.get_source_expressions()]
        if is_arithmetic:
            return parts[0].combined(expression.connector, parts[1])
        return parts[0] if is_wrapper else through(type(expression), parts)

    def _django_aggregate(self, aggregate: Any, context: Context) -> Figure:
        function = _DJANGO.get(type(aggregate))
        if function is None or (aggregate.distinct and function != "count"):
            raise unsupported(repr(aggregate))
        terms, labels = Terms(self.joins, context.node), []
        # Django 6 wraps the filter in an expression of its own.
        if condition := getattr(aggregate.filter, "condition", aggregate.filter):
            test = terms.term(Q(condition))
            guard(test.reads)
            own = Condition(test.sql, test.nodes, label=test.label)
            context, labels = replace(context, conditions=(*context.conditions, own)), [own.label]
        source = aggregate.source_expressions[0]
        found = self.joins.find(context.node, vars(source)["name"]) if type(source) is F else None
        if isinstance(source, Star) or (found and function == "count" and _is_rows(*found)):
            figure = self._count(found[0] if found else context.node, context)
        else:
            term = terms.term(source)
            # As in the ORM, `Sum("product__price")` on a line takes the price once for each line.
            grain = _grain(replace(term, reads=(*term.reads, (context.node, None))), context.node)
            function = "distinct" if aggregate.distinct else function
            figure = self._aggregated(function, term, grain, context)
        if aggregate.default is not None:
            default = Figure.of_constant(getattr(aggregate.default, "value", aggregate.default))
            figure = through(functions.Coalesce, [figure, default])
        phrase = wording.where(figure.phrase, labels)
        return replace(figure, phrase=f"({phrase})" if labels else phrase)

    def _count(self, node: Node, context: Context) -> Figure:
        number = self._add(Aggregate("count", None, node, context.conditions))
        records = node.label
        if not node.is_many and node.parent and not node.parent.is_link:
            meta = node.table.model._meta
            is_plain = node.label == str(meta.verbose_name)
            records = str(meta.verbose_name_plural) + ("" if is_plain else f" ({node.label})")
        label = _("number of %(records)s") % {"records": records}
        figure = Figure.of_aggregate(number, Kind("integer"), True)
        return replace(figure, label=label, phrase=label, scale=scales.COUNT)

    def _aggregated(self, function: str, term: Term, grain: Node, context: Context) -> Figure:
        def plain(function: Function, kind: Kind = term.kind) -> Figure:
            number = self._add(Aggregate(function, term, grain, context.conditions))
            return Figure.of_aggregate(number, kind, function in ("sum", "count"))

        _check_suits(function, term)
        match function:
            case "count" | "distinct":
                figure = plain(function, Kind("integer"))
            case "sum" | "min" | "max":
                figure = plain(function)
            case "avg":
                figure = plain("sum").combined("/", plain("count", Kind("integer")))
                figure = replace(figure, kind=term.kind.averaged())
            case _:
                both = plain("lower_median").combined("+", plain("upper_median"))
                figure = both.combined("/", Figure.of_constant(2))
                figure = replace(figure, kind=term.kind.averaged())
        amounts = () if function == "count" else self._amounts(term, grain, context)
        label = str(wording.AGGREGATES[function] % {"value": term.label})
        phrase, scale = wording.of(label, grain.label), _scale(function, term)
        return replace(figure, label=label, phrase=phrase, amounts=amounts, scale=scale)

    def _amounts(self, term: Term, grain: Node, context: Context) -> tuple[Amount, ...]:
        amounts = []
        for node, column in dict.fromkeys(term.reads):
            if column and column.currency:
                code = column_term(self.joins, node, column.currency)
                counted = sql("CASE WHEN {} IS NOT NULL THEN {} END", term.sql, code.sql)
                code = replace(code, sql=counted, reads=term.reads, column=None)
                lowest = Aggregate("min", code, grain, context.conditions, is_currency=True)
                numbers = self._add(lowest), self._add(replace(lowest, function="max"))
                amounts.append(Amount(node, column, *numbers))
        return tuple(amounts)

    def _add(self, aggregate: Aggregate) -> int:
        if aggregate not in self.aggregates:
            self.aggregates.append(aggregate)
        if len(self.aggregates) > MAX_AGGREGATES:
            raise errors.too_complex()
        return self.aggregates.index(aggregate)


def define(access: Access, table: Table, name: str, metric: Metric) -> str:
    """The metric in words. The error that this may raise tells what is in the metric."""
    measures = Measures(Joins(access, table))
    measures.of_metric(name, metric, Context(measures.joins.root))
    return measures.metrics[metric][1]


def definition_of(access: Access, table: Table, name: str, metric: Metric) -> str | None:
    """The metric in words, or None if this caller cannot use it."""
    try:
        return define(access, table, name, metric)
    except ToolError:
        return None


def check_name(table: Table, name: str) -> None:
    """A question must be able to tell a metric's name from a path and from an aggregate."""
    taken = {*AGGREGATES, *table.columns, *(each.name for each in table.model._meta.get_fields())}
    if not re.fullmatch(NAME, name) or keyword.iskeyword(name):
        raise errors.invalid(_("Use small letters, digits and single underscores."))
    if name in taken:
        raise errors.invalid(_("“%(name)s” is the name of a field or an aggregate."), name=name)


def usable_metrics(access: Access, table: Table) -> dict[str, tuple[Metric, str]]:
    """Each with its definition in words."""
    return {
        name: (metric, definition)
        for name, metric in metrics_on(access.caller, table).items()
        if (definition := definition_of(access, table, name, metric))
    }


def plain_measures(table: Table, functions: tuple[str, ...] = ("sum",)) -> list[str]:
    """The measures of the model's own quantities, which need no metric."""
    quantities = [
        name
        for name, column in table.columns.items()
        if Kind(column.type).is_quantity
        and not (column.field.is_relation or column.choices or column.is_converted)
        and column not in table.key
    ]
    return ["count", *(f"{name}__{function}" for name in quantities for function in functions)]


def _scale(function: str, term: Term) -> scales.Scale | None:
    if function in ("count", "distinct"):
        return scales.COUNT
    return scales.of_column(term.column) if term.column else None


def _is_rows(node: Node, path: Any) -> bool:
    return not path.rest and (path.column is None or [path.column] == node.table.key)


def _check_suits(function: str, term: Term) -> None:
    kind = term.kind
    is_ordered = kind.type != "boolean" and term.field.get_internal_type() != "UUIDField"
    suits = {"count": True, "distinct": kind.type != "json"}
    suits |= dict.fromkeys(("min", "max"), is_ordered and kind.type != "json")
    is_key = bool(term.column and term.column.field.is_relation)
    if not suits.get(function, kind.is_quantity and not is_key):
        message = _("“%(function)s” does not suit “%(name)s”. To count rows, use a filter.")
        name = term.column.name if term.column else term.label
        raise errors.invalid(message, function=function, name=name)


def _grain(term: Term, start: Node) -> Node:
    """The node whose every row has one value of the term."""
    nodes = term.nodes or {start}
    shared = set.intersection(*(set(node.line) for node in nodes))
    top = max(shared, key=lambda node: node.number)
    for candidate in in_order(with_ancestors(nodes) - shared | {top}):
        if all(map(candidate.determines, nodes)):
            return candidate
    message = _(
        "%(label)s combines relations that each have many rows, so that no row has one value. "
        "Ask for each as a measure of its own, and combine them in a formula."
    )
    raise errors.invalid(message, label=term.label)


def bare(text: str) -> str:
    """The text without the brackets around the whole of it."""
    depth = 0
    for index, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if depth == 0:
            return text[1:-1] if 0 < index == len(text) - 1 else text
    return text
