"""A form made for a browser's whole page, bound to a few JSON values instead."""

import json
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import models
from django.utils.translation import gettext as _


class Given(forms.Widget):
    """Takes a value as it is, where the form's own widget would look for a page's inputs."""


class Kept(forms.Field):
    """Stands in for a field that was not given. Cleaning would trim its text and its seconds."""

    def __init__(self, value: Any, original: forms.Field) -> None:
        super().__init__(label=original.label, required=False, disabled=True)
        self.value = value

    def clean(self, value: Any) -> Any:
        return self.value


def declared_fields(form_class: Any) -> dict[str, forms.Field]:
    """To hand its form the request, an admin may give a `partial` in place of the class."""
    fields: dict[str, forms.Field] = getattr(form_class, "func", form_class).base_fields
    return fields


def unbound(form_class: Any, obj: Any) -> Any:
    """The form, with the fields that its `__init__` leaves, and no values yet."""
    form = form_class(data={}, instance=obj)
    add_error = form.add_error

    def add_any_error(field: str | None, error: Any) -> None:
        # A model's `clean` may blame a field that the form lacks, at which Django would raise.
        by_field = (
            error if isinstance(error, dict) else getattr(error, "error_dict", {field: error})
        )
        for name, errors in by_field.items():
            add_error(name if name in form.fields else None, errors)

    # On the instance: a subclass would lose what an admin has changed in `base_fields`.
    form.add_error = add_any_error
    return form


def bind(form: Any, values: dict[str, Any]) -> None:
    obj = form.instance
    on_model = {field.name: field for field in (*obj._meta.fields, *obj._meta.many_to_many)}
    for name, field in form.fields.items():
        if name in values:
            form.data[form.add_prefix(name)] = _as_input(field, values[name])
            field.widget = Given()
        elif name in on_model and (not obj._state.adding or _has_value(obj, on_model[name])):
            form.fields[name] = Kept(_current(obj, on_model[name]), field)
        else:
            field.disabled = True  # so it takes its initial value, or says that it is required


def errors_of(form: Any, shown: set[str]) -> dict[str, list[str]]:
    """An error may quote its field's value, so only those of `shown` fields are passed on."""
    errors: dict[str, list[str]] = {}
    for name, messages in form.errors.items():
        if name in shown or name == NON_FIELD_ERRORS:
            errors.setdefault(name, []).extend(messages)
        else:
            withheld = _("A field that you cannot see is missing or not valid.")
            errors.setdefault(NON_FIELD_ERRORS, []).append(withheld)
    return errors


def _as_input(field: forms.Field, value: Any) -> Any:
    if isinstance(field, forms.JSONField):
        return json.dumps(value)
    if isinstance(field, forms.MultiValueField) and not isinstance(value, list):
        return field.widget.decompress(value)
    return value


def _has_value(obj: Any, field: Any) -> bool:
    return not field.many_to_many and getattr(obj, field.attname) not in field.empty_values


def _current(obj: Any, field: Any) -> Any:
    value: Any = getattr(obj, field.name, None)
    return value.all() if isinstance(field, models.ManyToManyField) else value
