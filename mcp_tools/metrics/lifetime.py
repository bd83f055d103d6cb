"""An annotation that aggregates covers all of its row's history, whatever a question asks for.

So it is refused under a filter or a grouping on the rows that it covers, and under a period on the
model's `time_field` if those rows have dates.
"""

from collections.abc import Iterable
from typing import Any

from django.db import models
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.internals.queries import models_in
from mcp_tools.metrics.aggregates import Aggregate
from mcp_tools.metrics.joins import Node
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table


def check_obeys(aggregate: Aggregate, narrowed: Iterable[Node], has_plain_period: bool) -> None:
    """Refuse one whose own rows a filter, a grouping or a period would be expected to narrow.

    A period on another date than the model's usual one says which rows it means, as a filter does.
    """
    nodes = {*narrowed, *(node for each in aggregate.conditions for node in each.nodes)}
    for owner, column in aggregate.term.reads if aggregate.term else ():
        if column is None or column.annotation is None:
            continue
        inside = covered_by(owner.table, column)
        crossed = {
            step.table.model._meta.concrete_model
            for node in nodes
            for step in owner.route_to(node)
            if not owner.determines(step)
        }
        if inside & crossed or (has_plain_period and have_dates(inside)):
            message = _(
                "“%(name)s” is a lifetime figure, which cannot obey this period, filter or "
                "grouping. Measure the related rows themselves, through their path."
            )
            raise ToolError(message % {"name": column.name}, "lifetime_figure")


def covered_by(table: Table, column: Column) -> set[Any]:
    """The models whose rows this column adds up, whatever narrows them elsewhere in a query."""
    return set(models_in(column.annotation, table.model))


def have_dates(covered: Iterable[Any]) -> bool:
    fields = (field for model in covered for field in model._meta.concrete_fields)
    return any(isinstance(field, models.DateField) for field in fields)
