"""The arguments of `create` and `update`, as JSON Schema."""

from typing import Any

from mcp_tools.policy.columns import field_column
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
    "json": {},
}


def fields_schema(target: Target, is_new: bool) -> dict[str, Any]:
    fields = inputs.described_fields(target, is_new)
    properties = {name: _property(target, name) for name in fields}
    if not is_new:
        return {"type": "object", "properties": properties, "required": []}
    obj, _stamped = inputs.stamped_instance(target)
    preset = {name for name, value in target.values(obj).items() if value not in (None, "")}
    required = [name for name, field in fields.items() if field.required and name not in preset]
    return {"type": "object", "properties": properties, "required": required}


def _property(target: Target, name: str) -> dict[str, Any]:
    if link := target.links.get(name):
        items = _TYPES[field_column(link.target_field).type]
        return {"type": "array", "items": items, "description": "ids; replaces the whole list"}
    if (field := target.stored.get(name)) is None:
        return {"type": "string"}
    column = field_column(field)
    described = dict(_TYPES[column.type])
    if field.is_relation:
        described["description"] = f"{field.related_model._meta.verbose_name} id"
    elif 0 < len(column.choices) <= MAX_CHOICES_SHOWN and column.type in ("text", "integer"):
        described["enum"] = [value for value, _label in column.choices]
    return described
