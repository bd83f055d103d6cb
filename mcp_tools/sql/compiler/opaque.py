"""Columns whose content is not their value: masks, and fields that the site converts.

A query may select them, and ask whether they are null. What else would be wrong is refused.
"""

from mcp_tools.errors import ToolError
from mcp_tools.sql.compiler.values import Origin, Sql
from mcp_tools.tables.refusals import converted_value, masked_value


def refusal(origin: Origin) -> ToolError:
    column = origin.column
    return masked_value(column, origin.table) if column.is_masked else converted_value(column)


def require_value(value: Sql) -> Sql:
    if origin := value.lineage.opaque:
        raise refusal(origin)
    return value


def require_showable(value: Sql) -> Sql:
    return value if is_mask(value) else require_value(value)


def require_comparable(value: Sql) -> Sql:
    return value if is_comparable(value.lineage.opaque) else require_value(value)


def is_mask(value: Sql) -> bool:
    return bool(value.lineage.opaque and value.lineage.opaque.column.is_masked)


def is_comparable(origin: Origin | None) -> bool:
    """Whether sorting and grouping by what is stored is true of what is shown."""
    if origin is None:
        return True
    column = origin.column
    is_key = column.field.primary_key or column.field.is_relation
    return column.is_comparable or (is_key and not column.is_masked)


def are_stored_alike(first: Origin | None, second: Origin | None) -> bool:
    """Whether both are one converted field, as a foreign key and its target may be."""
    if not (first and second) or first.column.is_masked or second.column.is_masked:
        return False
    return first.column.value_field == second.column.value_field
