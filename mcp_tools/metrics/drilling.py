"""The rows behind one cell of a result, each with its part of the figure."""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools.metrics import errors, reading, wording
from mcp_tools.metrics.answers import about
from mcp_tools.metrics.arguments import Drill
from mcp_tools.metrics.conditions import Condition
from mcp_tools.metrics.fetching import Fetcher, one_snapshot
from mcp_tools.metrics.groups import Dimension, Times, records_of
from mcp_tools.metrics.joins import Node, label_of
from mcp_tools.metrics.kinds import WIDE, Kind
from mcp_tools.metrics.measures import bare
from mcp_tools.metrics.names import naming_columns
from mcp_tools.metrics.plan import Output, Plan
from mcp_tools.metrics.results import Result, holding, keys_of
from mcp_tools.metrics.statement import TopGroups
from mcp_tools.metrics.terms import Term, column_term
from mcp_tools.tables.refusals import mixed_currencies
from mcp_tools.tools.base import Call
from mcp_tools.tools.sizes import ResultSize

MAX_DETAILS = 5


def rows_behind(call: Call, plan: Plan, drill: Drill) -> dict[str, Any]:
    with one_snapshot(plan.joins.connection):
        return _rows_behind(call, plan, drill)


def _rows_behind(call: Call, plan: Plan, drill: Drill) -> dict[str, Any]:
    output = next((each for each in plan.outputs if each.name == drill.measure), None)
    if output is None:
        names = [each.name for each in plan.outputs]
        raise errors.unknown(_("The result has no column “%(name)s”."), drill.measure, names)
    era = output.era
    conditions, labels = _group(call, plan, output, drill)
    output = plan.keep_only(output)
    figure = output.figure
    shown, hidden = _dimensions(plan, output)
    whole = Fetcher(call, plan, [], plan.conditions, [era])
    fetcher = Fetcher(call, plan, shown + hidden, [*plan.conditions, *conditions], [era], False)
    is_sortable = not any(each.is_text_in_sql(plan.joins) for each in plan.aggregates)
    order = [(figure.single, True)] if figure.single is not None else []
    fetched = fetcher.groups(TopGroups(call.max_rows + 1, order) if is_sortable else None)
    totals = fetcher.totals(fetched)[era]
    currencies = figure.currencies(totals)
    if len(currencies) > 1:
        raise mixed_currencies(figure.amounts[0].column)
    divisor = (
        figure.compute(whole.completed({era: {}})[era]) if output.measure.show == "share" else 1
    )

    def value(aggregates: list[Any]) -> Any:
        found = figure.compute(aggregates)
        if output.measure.show == "share":
            found = WIDE.divide(found, divisor) if divisor and found is not None else None
        return output.kind.shown(found)

    found = [(group[: len(shown)], value(each)) for group, each in fetched[era].groups.items()]
    found.sort(key=lambda row: [(member.key is None, member.key) for member in row[0]])
    found.sort(key=lambda row: (row[1] is not None, row[1]), reverse=True)
    kept, size = found[: call.max_rows], ResultSize(call)
    columns = [each.name for each in shown] + [output.name]
    rows = [[*(member.cell for member in group), cell] for group, cell in kept]
    for cells in rows:
        size.add_row(zip(columns, cells, strict=True))
    own = output
    if output.measure.show == "running":
        own = replace(output, measure=output.measure.model_copy(update={"show": None}))
    format = reading.measure_format(plan, own)
    if currencies and format["kind"] == "money":
        format["currency"] = min(currencies)
    adds_up = figure.is_linear and len(fetcher.mergeable) == len(totals)
    subject = wording.where(
        reading.phrase_of(own), [*labels, *(each.describe() for each in plan.conditions)]
    )
    return {
        "columns": columns,
        "types": [each.kind.type for each in shown] + [output.kind.type],
        "rows": rows,
        "truncated": len(found) > len(kept),
        "totals": {output.name: value(totals)},
        "reading": reading.sentence([bare(subject), reading.during(plan, era)]),
        "partial": False,
        "keys": [keys_of(group) for group, _cell in kept],
        "formats": {each.name: reading.group_format(each) for each in shown}
        | {output.name: format | {"additive": adds_up}},
        **about(plan),
    }


def _group(
    call: Call, plan: Plan, output: Output, drill: Drill
) -> tuple[list[Condition], list[str]]:
    """The conditions of the cell's group, and the same in words."""
    if not drill.group:
        return [], []
    if isinstance(drill.group, str):
        groups = wording.all_of(each.label for each in plan.dimensions)
        label = wording.comparison(groups, (), [_("Other")])
        return [Result(call, plan).left_out_rows(output.era)], [label]
    if len(drill.group) != len(plan.dimensions):
        raise errors.invalid(_("The group needs one key for each column of `by`."))
    keys = [each.parse(key) for each, key in zip(plan.dimensions, drill.group, strict=True)]
    conditions, moved = holding(plan, keys, output.era), plan.in_era(keys, output.era)
    labels = [each.describe(key) for each, key in zip(plan.dimensions, moved, strict=True)]
    if output.measure.show == "running":
        index, series = plan.time_index, plan.series
        if index is None or not isinstance(series, Times) or moved[index] is None:
            raise errors.invalid(_("Only a running total over time has rows behind it."))
        conditions[index] = series.holding(moved[index], and_earlier=True)
        labels[index] = series.describe(moved[index], and_earlier=True)
    return conditions, labels


def _dimensions(plan: Plan, output: Output) -> tuple[list[Dimension], list[Dimension]]:
    """What is shown of each row, and what else tells the rows apart."""
    joins, aggregates = plan.joins, plan.aggregates
    first = aggregates[0]
    if output.figure.single is not None and first.function == "distinct" and first.term:
        # Each different value counts one, so the values are what adds up.
        return [Dimension(joins, "value", first.term.label, first.grain, first.term)], []
    shared = set.intersection(*(set(each.grain.line) for each in aggregates))
    node = max(shared, key=lambda each: each.number)
    node = joins.far_end(node) if node.is_link else node
    if len(node.table.key) == 1:
        name = str(node.table.model._meta.model_name)
        details = [each for each in _details(plan, node) if each.name not in (name, output.name)]
        return [records_of(joins, name, node, node.table.key[0]), *details], []
    hidden = [
        Dimension(joins, "", "", node, Term(cell, Kind("text"), field))
        for cell, field in zip(node.identity, node.table.model._meta.pk_fields, strict=True)
    ]
    return _details(plan, node, with_names=True), hidden


def _details(plan: Plan, node: Node, with_names: bool = False) -> list[Dimension]:
    """The record's first short fields. Its relations are shown by their labels."""
    joins, table, found = plan.joins, node.table, []
    left_out = [] if with_names else [*table.key, *naming_columns(table)]
    for name, column in table.columns.items():
        is_short = column.type != "json" and column.field.get_internal_type() != "TextField"
        if not (column.is_plain and is_short) or column.is_converted or column in left_out:
            continue
        if column.currency:
            continue  # an amount is not shown without its currency
        if not column.field.is_relation:
            term = column_term(joins, node, column)
            found.append(Dimension(joins, name, label_of(column), node, term))
        elif target := joins.target(*joins.find(node, name)):
            found.append(replace(records_of(joins, name, target), label=label_of(column)))
        if len(found) == MAX_DETAILS:
            break
    return found
