"""One table for a model that the caller reads only through its proxies."""

from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Q, QuerySet

from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table


def table_of_proxies(views: list[Table]) -> Table:
    """The rows of any of them, with the columns that all of them show."""
    first, *others = views
    kinds = " or ".join(str(view.model._meta.verbose_name_plural) for view in views)
    note = f"This table holds only {kinds}. Say so beside any figure from it."
    if not others:
        return replace(first, note=note)

    def get_columns() -> dict[str, Column]:
        shared = [
            [view.columns[name] for view in views]
            for name, column in first.columns.items()
            if column.annotation is None and all(name in view.columns for view in others)
        ]
        return {each[0].name: max(each, key=lambda column: column.is_masked) for each in shared}

    return replace(first, get_columns=get_columns, get_scope=lambda: rows_of_any(views), note=note)


def rows_of_any(views: list[Table]) -> QuerySet[Any]:
    if len(views) == 1:
        return views[0].rows()
    model: Any = views[0].model._meta.concrete_model
    rows: QuerySet[Any] = model._base_manager.using(views[0].database)
    return rows.filter(reduce(or_, (Q(pk__in=view.rows().values("pk")) for view in views)))
