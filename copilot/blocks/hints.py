"""By column, what helps the browser to show a result as the application would."""

import re
from typing import Any

from copilot.blocks.data import Data
from copilot.blocks.links import record_urls, urls_of_visible
from copilot.blocks.mapping import is_period
from copilot.blocks.spec import Style
from mcp_tools import Caller
from mcp_tools.tables.scales import is_currency

# A date that stands for a period is its first day, which alone does not tell a year from January.
_FIRST_DAYS = {
    "year": re.compile(r"[0-9]{4}-01-01(T00:00:00.*)?"),
    "quarter": re.compile(r"[0-9]{4}-(01|04|07|10)-01(T00:00:00.*)?"),
}


def hints_for(
    caller: Caller, data: Data, mapping: dict[str, Any], style: Style, with_links: bool
) -> dict[str, dict[str, Any]]:
    value = mapping.get("value", [])
    values = [value] if isinstance(value, str) else value
    hints = {}
    for name in data.columns:
        format, present = data.format_of(name), set(map(str, data.cells(name)))
        labels = {value: label for value, label in format.choices.items() if value in present}
        links = _links(caller, data, name) if with_links else {}
        hint = {
            "heading": format.heading,
            "isKey": data.is_key(name),
            "isPeriod": is_period(data, name),
            "isGroup": format.role == "group",
            "hasKeys": data.has_keys(name),
            "bucket": format.bucket or _named_bucket(data, name),
            "labels": labels,
            "order": list(labels),
            "field": format.field,
            "links": links,
            "isOwnKey": bool(
                links and name in data.origins and data.origins[name].field.primary_key
            ),
            "isEmptySum": _is_empty_sum(data, name),
            "currencyColumn": format.currency_column,
            "previousOf": format.previous_of,
            "style": _own_style(data, name, values, style),
        }
        hint = {key: value for key, value in hint.items() if value}
        if format.places is not None:
            hint["places"] = format.places
        if hint:
            hints[name] = hint
    return hints


def _own_style(data: Data, name: str, values: list[str], style: Style) -> dict[str, str]:
    """The parts of the spec's `style` that would be wrong for this column, put right."""
    format = data.format_of(name)
    unscaled = {"format": "number"} if style.format == "percent" else {}
    if format.kind == "percent":
        return {"unit": "", "format": "percent"}
    if format.unit or format.kind == "money":
        return {"unit": format.unit, **unscaled}
    if name not in values and format.previous_of not in values:
        return {}
    is_for_quotients = style.format == "percent" or style.unit == "%"
    if format.ratio_of and is_for_quotients:
        is_fraction = format.ratio_of == 1
        return {"unit": "", "format": "percent"} if is_fraction else {"unit": "%", **unscaled}
    is_for_money = is_currency(style.unit or "") or style.format == "currency"
    # One style cannot be meant for figures of different kinds. It goes to the likelier ones.
    others = [data.format_of(other) for other in values]
    if format.ratio_of and is_for_money:
        is_meant = False
    elif is_for_quotients:
        is_meant = format.kind == "quotient" or not any(o.kind == "quotient" for o in others)
        is_meant &= format.kind != "count"
    elif format.kind == "count":
        is_meant = not is_for_money and {other.kind for other in others} == {"count"}
    elif format.kind in ("quotient", "whole"):
        is_meant = all(other.kind in (format.kind, "count") and not other.unit for other in others)
    else:
        is_meant = True
    return {} if is_meant or not style.as_json() else {"unit": "", "format": "number"}


def _is_empty_sum(data: Data, name: str) -> bool:
    """Whether it is null because there was nothing to add up, and not because it is unknown."""
    is_sum = name in data.formats and data.formats[name].adds and name not in data.origins
    return is_sum and data.cells(name) == [None] and not any(data.rows[0])


def _named_bucket(data: Data, name: str) -> str:
    """The period that a name such as `order_year` suggests, if all of its dates agree."""
    bucket = name.lower().rpartition("_")[2]
    first_day = _FIRST_DAYS.get(bucket)
    cells = [str(cell) for cell in data.cells(name) if cell is not None]
    return bucket if first_day and cells and all(map(first_day.fullmatch, cells)) else ""


def _links(caller: Caller, data: Data, name: str) -> dict[str, str]:
    if name in data.models and data.has_keys(name):
        keys = [key for key in data.identities(name) if isinstance(key, str | int)]
        return record_urls(caller, data.models[name], keys)
    column, keys = data.origins.get(name), data.cells(name)
    if not (column and keys and column.is_plain):
        return {}
    field: Any = column.field
    if name in data.own_keys:
        return urls_of_visible(caller, field.model, map(field.to_python, set(keys) - {None}))
    if field.primary_key:
        return record_urls(caller, field.model, keys)
    if field.is_relation and field.target_field.primary_key:
        return record_urls(caller, field.related_model, keys)
    return {}
