"""A serializer's fields, as a tool's schema and as the lines of a card."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from mcp_tools.tables.columns import currency_field
from mcp_tools.tables.secrets import is_secret_name
from mcp_tools.tools.preview import ABSENT, CardField
from mcp_tools.writes.inputs import invalid

MAX_CHOICES_SHOWN = 50

# The type on a card, and the schema.
_KINDS: list[tuple[Any, str, dict[str, Any]]] = [
    (serializers.BooleanField, "boolean", {"type": "boolean"}),
    (serializers.IntegerField, "integer", {"type": "integer"}),
    (serializers.FloatField, "float", {"type": "number"}),
    (serializers.DecimalField, "decimal", {"type": "string", "description": "a decimal number"}),
    (serializers.DateTimeField, "datetime", {"type": "string", "format": "date-time"}),
    (serializers.DateField, "date", {"type": "string", "format": "date"}),
    (serializers.DurationField, "duration", {"type": "string", "format": "duration"}),
    (serializers.ListSerializer, "json", {"type": "array", "items": {"type": "object"}}),
    (
        serializers.ManyRelatedField | serializers.ListField | serializers.MultipleChoiceField,
        "json",
        {"type": "array", "items": {"type": "string"}},
    ),
    (
        serializers.BaseSerializer | serializers.DictField | serializers.JSONField,
        "json",
        {"type": "object"},
    ),
    (serializers.PrimaryKeyRelatedField, "text", {"type": "string", "description": "an id"}),
    (serializers.Field, "text", {"type": "string"}),
]


def writable_fields(serializer: Any) -> dict[str, Any]:
    unusable = serializers.HiddenField | serializers.FileField
    fields = {
        name: field
        for name, field in serializer.fields.items()
        if not (field.read_only or isinstance(field, unusable))
        and not (isinstance(field, serializers.CharField) and is_secret_name(name))
    }
    for amount, currency in currencies_of(fields).items():
        # The serializer's field for the amount reads this key too, whatever else it declares.
        key = f"{amount}_currency"
        fields[key] = serializers.ChoiceField(currency.choices, required=False)
        fields[key].bind(key, serializer)
    return fields


def currencies_of(fields: dict[str, Any]) -> dict[str, Any]:
    """For each of a serializer's amounts of money, the model's field that holds its currency."""
    found = {}
    for name, field in fields.items():
        model = getattr(getattr(field.parent, "Meta", None), "model", None)
        if model and hasattr(field, "default_currency"):
            stored = [each for each in model._meta.concrete_fields if each.name == field.source]
            if currency := next(map(currency_field, stored), None):
                found[name] = currency
    return found


def with_currencies(data: dict[str, Any], fields: dict[str, Any], row: Any) -> dict[str, Any]:
    """Given an amount alone, django-money would also reset the row's currency to the default."""
    data = dict(data)
    for amount, currency in currencies_of(fields).items():
        key = f"{amount}_currency"
        if amount in data:
            default = fields[amount].default_currency or currency.get_default()
            data.setdefault(key, getattr(row, currency.name, None) or default)
        elif key in data:
            raise invalid({key: [_("Give the amount too.")]})
    return data


def field_schema(field: Any) -> dict[str, Any]:
    schema = dict(_kind_of(field)[1])
    notes = [schema.get("description"), str(field.help_text or "")]
    if choices := _choices(field):
        notes.append("one of " + ", ".join(f"{value} ({label})" for value, label in choices))
    if any(notes):
        schema["description"] = "; ".join(filter(None, notes))
    return schema


def card_field(name: str, field: Any, value: Any, before: Any = ABSENT) -> CardField:
    kind, currency = _kind_of(field)[0], f"{name}_currency" if currencies_of({name: field}) else ""
    return CardField(name, value, field.label, kind, before, _choices(field), True, currency)


def _kind_of(field: Any) -> tuple[str, dict[str, Any]]:
    return next((name, schema) for kind, name, schema in _KINDS if isinstance(field, kind))


def _choices(field: Any) -> list[tuple[Any, Any]]:
    # Not a relation's, which would list rows that the user may not see.
    is_one_of = isinstance(field, serializers.ChoiceField) and _kind_of(field)[0] != "json"
    choices = list(field.choices.items()) if is_one_of else []
    return choices if len(choices) <= MAX_CHOICES_SHOWN else []
