"""Fields that django-modeltranslation keeps in one column for each language."""

from __future__ import annotations

from typing import Any

from django.db import models
from django.db.models import Expression, F, QuerySet, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils.functional import Promise


def is_translated(field: models.Field[Any, Any]) -> bool:
    descriptor = getattr(getattr(field, "model", None), field.name or "", None)
    return hasattr(descriptor, "fallback_undefined")


def original_name(field: models.Field[Any, Any]) -> str:
    """The name `title` for the field `title_pt_br`. Any other field gives its own."""
    return str(getattr(field, "translated_field", field).name)


def in_active_language(field: models.Field[Any, Any]) -> Expression:
    """What reading the attribute gives: the first language that has a value, or the default."""
    from modeltranslation.fields import NONE
    from modeltranslation.utils import build_localized_fieldname, get_language, resolution_order

    descriptor, default = getattr(field.model, field.name), field.get_default()
    output = field.target_field if isinstance(field, models.ForeignKey) else field

    def constant(value: Any, otherwise: Any) -> Value:
        value = otherwise if value is NONE else value
        return Value(str(value) if isinstance(value, Promise) else value, output)

    undefined = constant(descriptor.fallback_undefined, default)
    values: list[Any] = [
        F(build_localized_fieldname(field.name, language))
        for language in resolution_order(get_language(), descriptor.fallback_languages)
    ]
    if undefined.value is not None:
        values = [NullIf(value, undefined, output_field=output) for value in values]
    return Coalesce(*values, constant(descriptor.fallback_value, default), output_field=output)


def without_rewriting(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Its querysets change the expressions that they are given, and shuffle selected columns."""
    return rows.rewrite(False) if hasattr(rows, "raw_values") else rows  # type: ignore[attr-defined]
