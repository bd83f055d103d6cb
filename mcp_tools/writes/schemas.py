"""The arguments of `create` and `update`, as JSON Schema."""

from typing import Any

from mcp_tools.tables.columns import Column, field_column
from mcp_tools.tables.links import is_tags
from mcp_tools.writes import inputs
from mcp_tools.writes.target import Target

MAX_CHOICES_SHOWN = 50

_TYPES: dict[str, dict[str, Any]] = {
    "text": {"type": "string"},
    "integer": {"type": "integer"},
    "decimal": {"type": "string", "description": "a decimal number"},
    "float": {"type": "number"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "description": "YYYY-MM-DD"},
    "datetime": {"type": "string", "description": "ISO 8601"},
    "duration": {"type": "string", "description": "ISO 8601, such as PT8H30M"},
    "json": {},
}


def fields_schema(target: Target, is_new: bool) -> dict[str, Any]:
    fields = inputs.described_fields(target, is_new)
    properties = {name: _property(target, name, field) for name, field in fields.items()}
    if is_new:
        obj, _stamped = inputs.stamped_instance(target)
        preset = {name for name, value in target.values(obj).items() if value not in (None, "")}
    else:
        preset = {*target.stored, *target.links}
    # The initial value of an amount of money is its currency.
    others = {name: field for name, field in fields.items() if name not in target.currencies}
    preset |= {name for name, field in others.items() if field.initial not in (None, "")}
    required = [name for name, field in fields.items() if field.required and name not in preset]
    return {"type": "object", "properties": properties, "required": required}


def _property(target: Target, name: str, form_field: Any) -> dict[str, Any]:
    if is_tags(target.links.get(name)):
        names = "names; replaces the whole list"
        return {"type": "array", "items": _TYPES["text"], "description": names}
    if link := target.links.get(name):
        items = _TYPES[field_column(link.target_field).type]
        return {"type": "array", "items": items, "description": "ids; replaces the whole list"}
    if (field := target.stored.get(name)) is None:
        return _of_type(*inputs.extra_input(form_field))
    described = _of_column(field_column(field))
    if currency := target.currencies.get(name):
        described["description"] = f"a decimal number, in {currency}"
    if field.is_relation:
        described["description"] = f"{field.related_model._meta.verbose_name} id"
    return described


def _of_column(column: Column) -> dict[str, Any]:
    if element := column.element:
        return {"type": "array", "items": _of_column(element)}
    return _of_type(column.type, column.choices)


def _of_type(kind: str, choices: list[tuple[Any, Any]]) -> dict[str, Any]:
    if 0 < len(choices) <= MAX_CHOICES_SHOWN and kind in ("text", "integer"):
        return _TYPES[kind] | {"enum": [value for value, _label in choices]}
    return dict(_TYPES[kind])
