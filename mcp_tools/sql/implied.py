"""Whether a table's scope follows from that of a table which it is joined to.

Most scopes of a child only repeat its parent's: a line is visible if its invoice is. Where a query
joins the two, checking both costs as much again and misleads the planner. Whatever is not
understood here counts as not implied, and so keeps its scope.
"""

from typing import Any

from mcp_tools.internals.row_facts import exists, facts_of
from mcp_tools.tables.table import Table


def is_implied(table: Table, key: Any, other: Table, other_field: Any) -> bool:
    """Whether a row is visible if its foreign key equals that field of a visible row of `other`."""
    if other_field == key.target_field:
        known = {exists((key,)), *facts_of(other.rows(), other.model, (key,))}
    elif other_field.is_relation and other_field.target_field == key.target_field:  # a sibling
        known = facts_of(other.rows(), other.model, (key, (other_field, None)))
    else:
        return False
    needed = facts_of(table.rows(), table.model, ())
    return bool(needed) and needed <= known
