"""The keys of a viewset's results that hold a field which an operator has masked or hidden."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from django.core.exceptions import FieldDoesNotExist


def keys_of(viewset: Any, model: Any, is_ruled: Callable[[Any], bool]) -> set[str]:
    """Its model's fields, and what its serializer nests or shows under another name."""
    stored = model._meta.concrete_fields if model else ()
    keys = {field.name for field in stored if is_ruled(field)}
    if serializer := getattr(viewset, "serializer_class", None):
        with suppress(Exception):  # some serializers cannot be made without a request
            keys.update(key for key, field in _sources(serializer(), model) if is_ruled(field))
    return keys


def _sources(serializer: Any, model: Any) -> Iterator[tuple[str, Any]]:
    model = getattr(getattr(serializer, "Meta", None), "model", model)
    for key, shown in serializer.fields.items():
        field, owner = None, model
        try:
            for name in shown.source_attrs if model else ():
                field = owner._meta.get_field(name)
                owner = field.related_model
        except (AttributeError, FieldDoesNotExist):
            field = None  # a property or a method
        nested = getattr(shown, "child", shown)
        if hasattr(nested, "fields"):
            yield from _sources(nested, owner)
        elif getattr(field, "column", None):
            yield key, field
