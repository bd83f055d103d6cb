"""A form made for a browser's whole page, bound to a few JSON values instead."""

import json
from functools import cache
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import models
from django.utils.translation import gettext as _

from mcp_tools.encoding import to_json
from mcp_tools.tables.columns import currency_field
from mcp_tools.tables.links import is_tags
from mcp_tools.tables.translations import original_name
from mcp_tools.tables.types import conversion_of
from mcp_tools.writes import tags


class UnchangedField(forms.Field):
    """Stands in for a field that was not given. Cleaning would trim its text and its seconds."""

    def __init__(self, value: Any, original: forms.Field) -> None:
        # The model validates the required fields of a form, and a kept value may be empty.
        is_filled = isinstance(value, models.QuerySet) or value not in self.empty_values
        super().__init__(label=original.label, required=is_filled, disabled=True)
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
    on_model = _fields_of(obj._meta.model)
    for name, field in form.fields.items():
        # `changed_data` must compare with the row, since no page sends back what it first showed.
        field.show_hidden_initial = False
        stored = on_model.get(name)
        currency = stored and isinstance(field, forms.MultiValueField) and currency_field(stored)
        if currency and (name in values or currency.name in values):
            amount = values.get(name, getattr(getattr(obj, name), "amount", None))
            code = values.get(currency.name, getattr(obj, currency.name))
            _give(form, name, [to_json(amount), code])
        elif name in values:
            _give(form, name, _as_input(field, stored, values[name]))
        elif stored and (not obj._state.adding or _has_value(obj, stored)):
            form.fields[name] = UnchangedField(_current(obj, stored), field)
        else:
            field.disabled = True  # so it takes its initial value, or says that it is required


def is_valid(form: Any) -> bool:
    """Validate a bound form, and put on its row only the values that were given or cleaned.

    Assigning a kept value is not harmless: a translated field would store its fallback.
    """
    obj, clean, untouched = form.instance, form.clean, {}

    def clean_and_hold_back() -> Any:
        cleaned = clean()
        cleaned = form.cleaned_data if cleaned is None else cleaned
        for name, field in form.fields.items():
            if (
                isinstance(field, UnchangedField)
                and name in cleaned
                and cleaned[name] is field.value
            ):
                untouched[name] = cleaned.pop(name)
        for field in obj._meta.fields if untouched else ():
            # In a form that also has the translated field, the package would ignore an erasure.
            if field.name in cleaned and original_name(field) in untouched:
                setattr(obj, field.name, cleaned[field.name])
        return cleaned

    form.clean = clean_and_hold_back
    if not form.is_valid():
        return False
    form.cleaned_data.update(untouched)
    for field in obj._meta.fields if untouched else ():
        # The model's validation uses `to_python`, which a field of cents may inherit from integers.
        is_converted = field.name in untouched and conversion_of(field)
        if is_converted and getattr(obj, field.name) == field.to_python(untouched[field.name]):
            setattr(obj, field.name, untouched[field.name])
    return True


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


@cache
def _fields_of(model: Any) -> dict[str, Any]:
    return {field.name: field for field in (*model._meta.fields, *model._meta.many_to_many)}


def _give(form: Any, name: str, value: Any) -> None:
    """The widget would look for a page's inputs. It stays, since its field compares through it."""
    form.data[form.add_prefix(name)] = value
    widget = form.fields[name].widget
    widget.value_from_datadict = lambda data, files, key: data.get(key)
    widget.value_omitted_from_data = lambda data, files, key: False
    widget.supports_microseconds = True


def _as_input(field: forms.Field, stored: Any, value: Any) -> Any:
    if isinstance(field, forms.JSONField):
        return json.dumps(value)
    if isinstance(field, forms.MultiValueField) and not isinstance(value, list):
        return field.widget.decompress(value)
    if is_tags(stored) and isinstance(value, list):
        return tags.as_text(stored, value)
    return value


def _has_value(obj: Any, field: Any) -> bool:
    return not field.many_to_many and getattr(obj, field.attname) not in field.empty_values


def _current(obj: Any, field: Any) -> Any:
    """The row's value, as the form's field would have cleaned it."""
    if is_tags(field):
        return sorted(tag.name for tag in getattr(obj, field.name).all())
    if isinstance(field, models.ManyToManyField):
        return getattr(obj, field.name).all()
    return field.value_from_object(obj) if field.many_to_many else getattr(obj, field.name, None)
