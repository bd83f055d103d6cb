"""A stack and a donut add their parts up, which is only right for some figures."""

from typing import Any

from django.utils.translation import gettext as _

from copilot.blocks.data import Data
from copilot.blocks.spec import DataType


def why_not_added(kind: DataType, is_stacked: bool, mapping: dict[str, Any], data: Data) -> str:
    """Why a block of this type would show a wrong sum, or nothing if it would not."""
    value = mapping.get("value", [])
    values = [value] if isinstance(value, str) else value
    is_stack = is_stacked and kind in ("bar", "area")
    adds_rows = kind == "donut" or (is_stack and "series" in mapping)
    if not (data.rows and values and (adds_rows or (is_stack and len(values) > 1))):
        return ""
    for name in values:
        format = data.format_of(name)
        named = {"name": format.heading or name}
        if not format.adds or (format.previous_of and len(values) > 1):
            return _("The figures of “%(name)s” do not add up to a whole.") % named
        if adds_rows and (format.lacks_currency or len(_currencies(data, name)) > 1):
            return _("The amounts of “%(name)s” may be in different currencies.") % named
        if adds_rows and (data.truncated or data.is_limited):
            return _("Some rows are left out, so these do not add up to the whole.")
    units = {_unit(data, name) for name in values}
    if len(units) > 1:
        return _("These figures are in different units, so they do not add up.")
    return ""


def _currencies(data: Data, name: str) -> list[Any]:
    column = data.format_of(name).currency_column
    pairs = zip(data.cells(name), data.cells(column), strict=True) if column else ()
    return list({currency for amount, currency in pairs if amount is not None})


def _unit(data: Data, name: str) -> object:
    format = data.format_of(name)
    currencies = tuple(data.cells(format.currency_column)) if format.currency_column else ()
    is_duration = data.type_of(name) == "duration"
    unknown = format.lacks_currency and name
    return format.unit, format.kind == "percent", is_duration, currencies, unknown
