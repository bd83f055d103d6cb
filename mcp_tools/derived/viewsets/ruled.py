"""The keys of a viewset's results that hold a field which is masked or hidden."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from django.core.exceptions import FieldDoesNotExist


def keys_of(viewset: Any, model: Any, is_ruled: Callable[[Any], bool]) -> set[str]:
    """Its model's fields, and what its serializer nests or shows under another name."""
    stored = model._meta.concrete_fields if model else ()
    keys = {field.name for field in stored if is_ruled(field)}
    return keys | {key for key, field in shown_fields(viewset, model) if is_ruled(field)}


def shown_fields(viewset: Any, model: Any) -> list[tuple[str, Any]]:
    """Each key of its serializer, at any depth, with the model's field that it shows."""
    if serializer := getattr(viewset, "serializer_class", None):
        with suppress(Exception):  # some serializers cannot be made without a request
            return list(_sources(serializer(), model))
    return []


def _sources(serializer: Any, model: Any) -> Iterator[tuple[str, Any]]:
    model = getattr(getattr(serializer, "Meta", None), "model", model)
    for key, shown in serializer.fields.items():
        field, owner = None, model
        try:
            slug = getattr(getattr(shown, "child_relation", shown), "slug_field", "")
            for name in filter(None, [*shown.source_attrs, *slug.split("__")]) if model else ():
                field = owner._meta.get_field(name)
                owner = field.related_model
        except (AttributeError, FieldDoesNotExist):
            field = None  # a property or a method
        nested = getattr(shown, "child", shown)
        if hasattr(nested, "fields"):
            yield from _sources(nested, owner)
        elif getattr(field, "column", None):
            yield key, field
