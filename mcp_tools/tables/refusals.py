"""Uses of a column that would give a wrong figure. Every entrance refuses them in these words."""

from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table


def masked_value(column: Column, table: Table | None) -> ToolError:
    """Refuse to compare, search, sort, group, join or count by a masked column."""
    message = _(
        "“%(name)s” is masked for you, and different values look the same behind a mask. "
        "You can show it or ask whether it is empty, but not compare, search, sort or group by it."
    ) % {"name": column.name}
    if table and table.key:
        key = ", ".join(f"{table.db_name}.{part.db_name}" for part in table.key)
        message += " " + _("To tell the rows apart, use the key %(key)s.") % {"key": key}
    return ToolError(message, "masked_field")


def converted_value(column: Column) -> ToolError:
    """Refuse any work by the database on a column that `is_converted`."""
    message = _(
        "The database stores “%(name)s” in another form than the site shows, so it cannot "
        "work with its values. Read the field as it is, or ask whether it is null."
    )
    return ToolError(message % {"name": column.name}, "converted_field")


def mixed_currencies(column: Column) -> ToolError:
    """Refuse to add, compare or rank amounts that may be in different currencies."""
    assert column.currency
    message = _(
        "“%(name)s” holds amounts in different currencies, which cannot be added or compared. "
        "Group by “%(currency)s”, or filter it to one currency."
    )
    named = {"name": column.name, "currency": column.currency.name}
    return ToolError(message % named, "mixed_currencies")
