"""A question's answer, as the tool gives it."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools.metrics import reading
from mcp_tools.metrics.arguments import OTHER
from mcp_tools.metrics.fetching import one_snapshot
from mcp_tools.metrics.names import name_of
from mcp_tools.metrics.plan import CURRENT, PREVIOUS, Output, Plan
from mcp_tools.metrics.results import Result, keys_of
from mcp_tools.reads.compared import compared_in
from mcp_tools.tables.stored_values import near_miss_notes
from mcp_tools.tools.base import Call
from mcp_tools.tools.sizes import ResultSize


def answer(call: Call, plan: Plan) -> dict[str, Any]:
    with one_snapshot(plan.joins.connection):
        result = Result(call, plan)
        other = result.other() if plan.question.other and result.left_out else None
    rows = [row.cells for row in result.rows]
    keys: list[Any] = [keys_of(row.group) for row in result.rows]
    if other:
        names = [_("Other") if each.kind.type == "text" else None for each in plan.dimensions]
        rows.append(names + other)
        keys.append(OTHER)
    size = ResultSize(call)
    for cells in rows:
        size.add_row(zip(plan.columns, cells, strict=True))
    formats = {each.name: reading.group_format(each) for each in plan.dimensions}
    formats |= {output.name: _format(result, output) for output in plan.outputs}
    totals = zip(plan.outputs, result.measured(result.totals), strict=True)
    notes = near_miss_notes(_compared(plan))
    if result.cuts_a_tie():
        notes.append(_("There is a tie for the last place, and not all who share it are shown."))
    return {
        "columns": plan.columns,
        "types": [kind.type for kind in result.selection.kinds],
        "rows": rows,
        "truncated": result.is_truncated,
        "totals": {output.name: value for output, value in totals},
        "reading": reading.reading_of(plan, result.selection),
        "partial": result.is_partial,
        "keys": keys,
        "formats": formats,
        **about(plan),
        **({"notes": notes} if notes else {}),
    }


def _compared(plan: Plan) -> Iterator[tuple[Any, ...]]:
    """The texts in the asker's own filters. A dashboard's come from its list of choices."""
    own = [output.measure.filters for output in plan.outputs]
    for filters in (plan.question.filters, *own):
        yield from compared_in(plan.joins.access, plan.joins.root.table, filters or {})


def about(plan: Plan) -> dict[str, Any]:
    found = {"model": name_of(plan.joins.root.table), "metrics": reading.metrics_of(plan)}
    if not plan.windows:
        return found
    period = {"field": plan.time_field, **plan.windows[CURRENT].as_json()}
    if plan.question.compare:
        period["previous"] = plan.windows[PREVIOUS].as_json()
    return found | {"period": period}


def _format(result: Result, output: Output) -> dict[str, Any]:
    found, currencies = reading.measure_format(result.plan, output), result.currencies(output)
    if found["kind"] == "money" and len(currencies) > 1:
        found["currency_column"] = result.currency_column(output)
    elif found["kind"] == "money" and currencies:
        found["currency"] = min(currencies)
    is_running = output.measure.show == "running"
    adds_up = result.plan.adds_up(output.figure) and len(currencies) < 2
    # Running totals add up across the lines of a time series, and never along it.
    return found | {"additive": adds_up and not is_running}
