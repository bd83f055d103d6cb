"""Telling whether the metrics in a query still mean what they did."""

import hashlib

from django.db.migrations.serializer import serializer_factory

from copilot.blocks.binding import Binding
from copilot.blocks.spec import Source
from mcp_tools import Caller
from mcp_tools.metrics.arguments import Measure, Question
from mcp_tools.metrics.definitions import Metric
from mcp_tools.metrics.plan import Plan


def plan_of(caller: Caller, source: Source) -> Plan:
    return Plan(caller.access, Question.model_validate(Binding(caller, source).args))


def metrics_digest(caller: Caller, source: Source) -> str:
    """It covers the metrics inside other metrics too, and is empty for a query with none."""
    if source.query is None:
        return ""
    with caller.activated():
        used = plan_of(caller, source).measures.metrics
    meanings = sorted({(name, _meaning(m), m.unit) for m, (name, _words) in used.items()})
    return hashlib.sha256(repr(meanings).encode()).hexdigest() if meanings else ""


def _meaning(metric: Metric) -> str:
    if isinstance(metric.expression, Measure):
        return repr(metric.expression.model_dump(exclude_none=True))
    try:
        # Unlike `repr`, this is the same in every process for an expression that holds a set.
        return str(serializer_factory(metric.expression).serialize()[0])
    except ValueError:  # the expression's class cannot be imported by its name
        return repr(metric.expression)
