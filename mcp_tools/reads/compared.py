"""The texts that filters compare columns with, for `near_miss_notes`."""

from collections.abc import Iterator
from typing import Any

from mcp_tools.policy.access import Access
from mcp_tools.reads.paths import resolve
from mcp_tools.reads.values import parse_for
from mcp_tools.tables.stored_values import Compared
from mcp_tools.tables.table import Table

_PATTERNS = {"contains": "%{}%", "startswith": "{}%", "endswith": "%{}"}


def compared_in(access: Access, table: Table, filters: dict[str, Any]) -> Iterator[Compared]:
    """Call it once the filters are known to be valid."""
    for name, value in filters.items():
        path = resolve(access, table, name)
        column, lookup = path.column, "__".join(path.rest) or "exact"
        if column is None or column.type != "text" or not column.is_comparable:
            continue
        owner = path.hops[-1][1].target if path.hops else table
        for text in value if isinstance(value, list) else [value]:
            if not isinstance(text, str):
                continue
            if lookup in ("exact", "ne", "in"):
                yield Compared(owner, column, parse_for(column, text))
            elif lookup in _PATTERNS and "%" not in text:
                yield Compared(owner, column, _PATTERNS[lookup].format(text), is_pattern=True)
