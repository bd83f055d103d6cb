from typing import Any

from django.utils.translation import gettext_lazy as _

from mcp_tools.caller import Caller
from mcp_tools.metrics.answers import answer
from mcp_tools.metrics.arguments import Question
from mcp_tools.metrics.catalog import has_models
from mcp_tools.metrics.drilling import rows_behind
from mcp_tools.metrics.plan import Plan
from mcp_tools.tools.base import Call, Tool


class MetricsTool(Tool):
    name = "query_metrics"
    label = _("Computing the figures")
    risk = "read"
    arguments = Question
    description = (
        "Compute figures on one model (namespace.model) from the user's own rows. Prefer it to "
        "SQL: joins never repeat a row. Paths follow relations both ways, as in Django.\n"
        "measures: count; PATH__sum|avg|min|max|median|count|distinct; a metric's name; "
        '{as, measure, filters?, show?}; {as, measure: "sum", of: "price * quantity"}; '
        '{as, formula: "total__sum / count"}.\n'
        "by: paths; a date takes :hour|day|week|month|quarter|year.\n"
        "filters: Django look-ups. period: today, this_month, last_quarter, last_30_days and the "
        "like, or {start, end, field?}. compare adds NAME:previous. having, order_by: on the "
        "result's columns. other: one more group for what limit leaves out."
    )

    def denial_reason(self, caller: Caller) -> str | None:
        if has_models(caller.access):
            return None
        return "the user may list no model on SQLite or PostgreSQL"

    def run(self, call: Call, arguments: Question) -> dict[str, Any]:
        plan = Plan(call.caller.access, arguments)
        return rows_behind(call, plan, arguments.drill) if arguments.drill else answer(call, plan)
