"""The limits on a result's size, checked as its rows arrive."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools import conf
from mcp_tools.encoding import dumps
from mcp_tools.errors import ToolError
from mcp_tools.tools.base import Call

SMALL_VALUE_BYTES = 8


class ResultSize:
    def __init__(self, call: Call) -> None:
        self.max_cell = conf.MAX_CELL_BYTES.get()
        self.max_total = call.max_bytes
        self.total = 0

    def add_row(self, cells: Iterable[tuple[str, Any]]) -> None:
        """Count a row's values, given with their columns' names."""
        for column, value in cells:
            size = _size_of(value)
            if size > self.max_cell:
                raise cell_too_large(column)
            self.add(size)

    def add(self, size: int) -> None:
        self.total += size
        if self.total > self.max_total:
            message = _(
                "The result is larger than %(limit)d bytes (%(setting)s). "
                "Ask for fewer rows or columns."
            )
            named = {"limit": self.max_total, "setting": conf.MAX_RESULT_BYTES.name}
            raise ToolError(message % named, "result_too_large")


def cell_too_large(column: str) -> ToolError:
    message = _(
        "A value of “%(column)s” is larger than %(limit)d bytes (%(setting)s). Leave it out."
    )
    limit = conf.MAX_CELL_BYTES
    named = {"column": column, "limit": limit.get(), "setting": limit.name}
    return ToolError(message % named, "result_too_large")


def _size_of(value: Any) -> int:
    if isinstance(value, dict | list):
        value = dumps(value)
    return len(value.encode()) if isinstance(value, str) else SMALL_VALUE_BYTES
