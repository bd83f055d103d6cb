"""Which of some rows the caller may see, and so may point a write at."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from mcp_tools.caller import Caller
from mcp_tools.tables.table import Table
from mcp_tools.tools.base import ModelTool, Tool

KEYS_PER_QUERY = 500


class ListsRows(Tool):
    """A tool that lists a model's rows although it has no `Table`, as a viewset's does."""

    listed_model: Any = None

    def listed_rows(self, caller: Caller) -> QuerySet[Any]:
        raise NotImplementedError


def visible_keys(table: Table | None, column: str, keys: Iterable[Any]) -> set[Any]:
    return _keys_in(table.rows(), column, list(keys)) if table else set()


def listed_keys(caller: Caller, model: Any, column: str, keys: list[Any]) -> set[Any]:
    """Those that the model's table shows, or any other tool of the caller's."""
    found = visible_keys(caller.access.table(model), column, keys)
    for tool in () if found.issuperset(keys) else tools_showing(caller, model):
        if isinstance(tool, ListsRows) and caller.access.permits(tool):
            found |= _keys_in(tool.listed_rows(caller), column, keys)
    return found


def tools_showing(caller: Caller, model: Any) -> list[Tool]:
    """Permitted or not."""

    def shown_by(tool: Tool) -> Any:
        if isinstance(tool, ModelTool):
            return tool.manifest.model
        return tool.listed_model if isinstance(tool, ListsRows) else None

    return [
        tool
        for tool in caller.access.known.values()
        if (shown := shown_by(tool)) and shown._meta.db_table == model._meta.db_table
    ]


def _keys_in(rows: QuerySet[Any], column: str, keys: list[Any]) -> set[Any]:
    found = set[Any]()
    for start in range(0, len(keys), KEYS_PER_QUERY):
        some = rows.filter(**{f"{column}__in": keys[start : start + KEYS_PER_QUERY]})
        found.update(some.values_list(column, flat=True))
    return found
