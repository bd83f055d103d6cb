"""Bringing what was written for specs of version 1 to version 2.

In version 1, SQL had meanings of our own, such as a LIKE that ignores case. In version 2 it means
what its database says, so old SQL is rewritten to spell those meanings out. Migrations use this
module on plain JSON, and whatever has another shape than it expects is left as it is.
"""

from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections, router

from mcp_tools.sql.upgrade import upgrade_sql


def upgraded_arguments(args: Any) -> Any:
    """Those of `query_db`, or anything else that has its SQL under `sql`."""
    if isinstance(args, dict) and isinstance(sql := args.get("sql"), str):
        return args | {"sql": upgrade_sql(sql, _vendor_for(sql))}
    return args


def upgraded_source(holder: Any) -> Any:
    """A spec, some of its parts or a filter, with its `source` or its `sql` upgraded."""
    match holder:
        case {"source": {"tool": "query_db", "args": args} as source}:
            return holder | {"source": source | {"args": upgraded_arguments(args)}}
    return upgraded_arguments(holder)


def upgraded_filter(filter: Any) -> Any:
    match filter:
        case {"type": "date_range", "name": name} if not filter.keys() & {"column", "field"}:
            # It meant the column of its name. With neither key it would mean each time field.
            return filter | {"column": name}
    return upgraded_source(filter)


def upgraded_block(block: Any) -> Any:
    """A spec, a block that was made from one, or a dashboard of such blocks."""
    match block:
        case {"type": "dashboard", "blocks": list(blocks), "filters": list(filters)}:
            return block | {
                "blocks": list(map(upgraded_block, blocks)),
                "filters": list(map(upgraded_filter, filters)),
            }
        case {"version": 1}:
            return upgraded_source(block) | {"version": 2}
    return block


def _vendor_for(sql: str) -> str:
    """That of the database which holds the first table that the query names."""
    text = sql.lower()
    named = [model for model in apps.get_models() if model._meta.db_table.lower() in text]
    first = min(named, key=lambda model: text.index(model._meta.db_table.lower()), default=None)
    return connections[router.db_for_read(first) if first else DEFAULT_DB_ALIAS].vendor
