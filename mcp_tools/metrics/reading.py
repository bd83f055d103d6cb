"""What a result says about itself: its `reading`, and each column's heading and format."""

from collections.abc import Iterable
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from mcp_tools.metrics import catalog, wording
from mcp_tools.metrics.groups import Dimension
from mcp_tools.metrics.joins import Node, label_of
from mcp_tools.metrics.kinds import PERCENT, ROW_CURRENCY, Kind
from mcp_tools.metrics.library import metrics_on
from mcp_tools.metrics.measures import bare
from mcp_tools.metrics.plan import CURRENT, PREVIOUS, Output, Plan
from mcp_tools.metrics.selection import GroupSelection
from mcp_tools.tables import scales

QUOTIENT_PLACES = 2
PERCENT_PLACES = 1


def reading_of(plan: Plan, selection: GroupSelection) -> str:
    phrases = [phrase_of(output) for output in plan.outputs if output.era == CURRENT]
    subject = bare(wording.all_of(phrases))
    if plan.dimensions:
        groups = wording.all_of(dimension.label for dimension in plan.dimensions)
        subject = _("%(measures)s by %(groups)s") % {"measures": subject, "groups": groups}
    clauses = [wording.where(subject, [each.describe() for each in plan.conditions])]
    clauses += [during(plan, CURRENT)]
    if plan.question.compare:
        clauses.append(_("compared with %(period)s") % {"period": _span(plan, PREVIOUS)})
    labels = [each.label for each in plan.dimensions] + [_label(o) for o in plan.outputs]
    if tests := [test.describe(labels[test.column]) for test in selection.tests]:
        clauses.append(_("only where %(conditions)s") % {"conditions": wording.all_of(tests)})
    if plan.question.limit and plan.dimensions:
        clauses.append(_limit(plan, *selection.order[0]))
    return sentence(clauses)


def _limit(plan: Plan, column: int, descends: bool) -> str:
    if column < len(plan.dimensions):
        label = plan.dimensions[column].label
        ends = _("first %(count)d by %(column)s"), _("last %(count)d by %(column)s")
    else:
        output = plan.outputs[column - len(plan.dimensions)]
        # A running total follows the rows' order, which is then that of the figure itself.
        is_own = output.measure.show == "running" and plan.time_index is None
        label = _marked(output, output.figure.label) if is_own else _label(output)
        ends = _("bottom %(count)d by %(column)s"), _("top %(count)d by %(column)s")
    return ends[descends] % {"count": plan.question.limit, "column": label}


def sentence(clauses: Iterable[str]) -> str:
    return str(capfirst(", ".join(filter(None, clauses))))


def during(plan: Plan, era: int) -> str:
    """The period, with its date's name unless the question has no other in it."""
    if not (plan.period and plan.time):
        return ""
    [(node, column)] = plan.time.reads
    if column is None or (plan.is_usual_time and not _has_other_dates(plan, node)):
        return _span(plan, era)
    return f"{wording.of(label_of(column), node.label)}: {_span(plan, era)}"


def _has_other_dates(plan: Plan, dated: Node) -> bool:
    """Whether a reader could take the period to be about another date.

    "Revenue of invoices, 2025" is not the revenue of the customers who signed up in 2025.
    """
    measured = {each.grain for each in plan.aggregates} - {plan.joins.root, dated}
    grouped = [each for each in plan.dimensions if each.kind.type in catalog.DATES]
    return any(catalog.date_fields(node.table) for node in measured) or not all(
        map(plan.is_on_period, grouped)
    )


def group_format(dimension: Dimension) -> dict[str, Any]:
    found = dimension.format()
    is_code = "choices" in found or (
        dimension.term.column and dimension.term.column.field.is_relation
    )
    is_key = dimension.term.column in dimension.node.table.key
    return ({"kind": "text"} if is_code or is_key else format_of(dimension.kind)) | found


def measure_format(plan: Plan, output: Output) -> dict[str, Any]:
    label, name = _label(output), output.measure.name
    # A metric's name has one meaning, so it never heads a figure that was only given that name.
    is_taken = "__" in name or name in metrics_on(plan.joins.access.caller, plan.joins.root.table)
    if not is_taken and name not in (output.measure.measure, output.measure.formula):
        label = _marked(output, name.replace("_", " "))
    found = format_of(output.kind) | {"label": capfirst(label), "role": "measure"}
    whole = None if output.measure.show else scales.whole_of(output.figure.scale)
    if found["kind"] == "percent" and whole == 100:
        found |= {"kind": "number", "unit": PERCENT}  # it is a percentage already
    elif found["kind"] == "number" and whole:
        found["ratio_of"] = whole
    return found | ({"previous_of": name} if output.era == PREVIOUS else {})


def format_of(kind: Kind) -> dict[str, Any]:
    if not kind.is_quantity or kind.type == "duration":
        return {"kind": kind.type}
    if kind.unit == PERCENT:
        return {"kind": "percent", "places": PERCENT_PLACES}
    is_exact = kind.is_exact and kind.type != "float"
    places = kind.places if is_exact else max(kind.places, QUOTIENT_PLACES)
    if kind.is_money:
        currency = {} if kind.unit == ROW_CURRENCY else {"currency": kind.unit}
        return {"kind": "money", "places": places, **currency}
    return {"kind": "number", "places": places, **({"unit": kind.unit} if kind.unit else {})}


def metrics_of(plan: Plan) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for metric, (name, definition) in plan.measures.metrics.items():
        # Two models may each have a metric of one name.
        found[f"{name}:{len(found) + 1}" if name in found else name] = {
            "label": capfirst(str(metric.label or name.replace("_", " "))),
            "description": str(metric.description),
            "definition": capfirst(definition),
        }
    return found


def _span(plan: Plan, era: int) -> str:
    window = plan.windows[era]
    return wording.span(window.start, window.end, window.until)


def _shown_as(output: Output, text: str) -> str:
    if output.measure.show == "share":
        return _("share of %(measure)s") % {"measure": text}
    return _("running total of %(measure)s") % {"measure": text} if output.measure.show else text


def phrase_of(output: Output) -> str:
    return _shown_as(output, output.figure.phrase)


def _label(output: Output) -> str:
    return _marked(output, _shown_as(output, output.figure.label))


def _marked(output: Output, label: str) -> str:
    return _("%(measure)s, earlier period") % {"measure": label} if output.era else label
