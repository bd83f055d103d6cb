"""Foreign keys, as far as the caller sees both of their ends."""

from collections import deque
from typing import Any

from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table, db_name_of


def target_of(column: Column, tables: dict[str, Table]) -> tuple[str, str] | None:
    """The table and the column that this column refers to."""
    field: Any = column.field
    if not (column.is_plain and field.is_relation):
        return None
    table = tables.get(db_name_of(field.related_model))
    target = table.plain_column(field.target_field) if table else None
    return (table.db_name, target.db_name) if table and target else None


def join_path(starts: dict[str, str], goal: str, tables: dict[str, Table]) -> list[str] | None:
    """The fewest JOINs that lead to a table from those in `starts`, which gives their aliases."""
    edges: dict[str, list[tuple[str, str, str]]] = {name: [] for name in tables}
    for name, table in tables.items():
        for column in table.columns.values():
            if target := target_of(column, tables):
                edges[name].append((column.db_name, *target))
                edges[target[0]].append((target[1], name, column.db_name))
    paths: dict[str, list[str]] = {name: [] for name in starts}
    waiting = deque(starts)
    while waiting and goal not in paths:
        here = waiting.popleft()
        for near, there, far in edges[here]:
            if there not in paths:
                join = f"JOIN {there} ON {there}.{far} = {starts.get(here, here)}.{near}"
                paths[there] = [*paths[here], join]
                waiting.append(there)
    return paths.get(goal)
