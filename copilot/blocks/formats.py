"""How each column of a result is written: its heading, its unit, its places and its period.

A spec has one `style`, which may not suit all of its value columns. A count is never shown as
money, and nor is a ratio of like things, such as two amounts in one unit. If the spec asks for a
percentage, both `a / b` and `100 * a / b` give the right one. Beside an amount, a quotient and a
figure made from whole numbers do not take its unit. Beside a quotient, an amount is not made a
percentage.
"""

from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from typing import Literal

from django.utils.text import capfirst

from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

MAX_FLOAT_PLACES = 6

# "whole" is made from a field of whole numbers, and "money" from one with a currency for each row.
Kind = Literal["", "count", "whole", "quotient", "percent", "money"]


@dataclass(frozen=True)
class Format:
    heading: str = ""
    kind: Kind = ""
    unit: str = ""  # a currency code or a suffix
    currency_column: str = ""  # where each row has a currency of its own
    places: int | None = None
    bucket: str = ""  # of a date that stands for a period
    choices: dict[str, str] = dataclass_field(default_factory=dict)
    field: str = ""  # the one that it shows, as in "shop.customer.country"
    role: Literal["", "group", "measure"] = ""  # known only in the result of a `query`
    ratio_of: int | None = None  # what stands for 100% in a ratio of like things
    adds: bool = True
    previous_of: str = ""  # the column that it gives for the earlier period
    is_masked: bool = False

    @property
    def lacks_currency(self) -> bool:
        return self.kind == "money" and not (self.unit or self.currency_column)


def amounts_of(column: Column) -> Format:
    """The format of a figure that has this column's unit, such as its sum."""
    places = MAX_FLOAT_PLACES if column.type == "float" else None
    if column.unit == "%":
        return Format(kind="percent")
    is_whole = column.type in ("integer", "boolean")
    return Format(
        kind="money" if column.currency else "whole" if is_whole else "",
        unit=column.unit,
        places=getattr(column.value_field, "decimal_places", places),
    )


def format_of(table: Table, column: Column, name: str) -> Format:
    """The format of the column itself, in a result that calls it `name`."""
    has_own_name = column.is_plain and name in (column.name, column.db_name)
    return replace(
        amounts_of(column),
        heading=capfirst(str(column.field.verbose_name)) if has_own_name else "",
        choices={str(value): str(label) for value, label in column.choices},
        field=field_name(table, column),
        is_masked=column.is_masked,
    )


def field_name(table: Table, column: Column) -> str:
    if table.manifest is None or column.is_masked:
        return ""
    return f"{table.manifest.namespace}.{table.model._meta.model_name}.{column.name}"
