"""Inputs for the admin that read a number in the operator's language.

Django's own take "10.000" for ten in every language, although in many it is ten thousand.
"""

from typing import Any

from django import forms
from django.db import models

from mcp_tools import locales
from mcp_tools.encoding import to_json


class _Whole(forms.IntegerField):
    def to_python(self, value: Any) -> Any:
        return super().to_python(_read("integer", value))


class _Amount(forms.DecimalField):
    def to_python(self, value: Any) -> Any:
        return super().to_python(_read("decimal", value))


def _read(kind: str, value: Any) -> Any:
    # Not as surely typed, since a price is often copied from a provider's page in English.
    return locales.read(kind, value, is_typed=False) if isinstance(value, str) else value


class _Input(forms.TextInput):
    def format_value(self, value: Any) -> str | None:
        if value is None or isinstance(value, str):
            return value
        return locales.write("decimal", to_json(value))


# For `ModelAdmin.formfield_overrides`.
NUMBER_INPUTS: dict[Any, Any] = {
    models.DecimalField: {"form_class": _Amount, "widget": _Input},
    models.IntegerField: {"form_class": _Whole, "widget": _Input},
    models.BigIntegerField: {"form_class": _Whole, "widget": _Input},
}
