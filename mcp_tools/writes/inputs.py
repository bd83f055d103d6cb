"""Which fields a write may set, and reading their values."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.core.exceptions import ObjectDoesNotExist
from django.utils.choices import flatten_choices
from django.utils.translation import gettext as _

from mcp_tools.audit.redaction import masked
from mcp_tools.errors import ToolError, suggest
from mcp_tools.internals.django import fixed_choices
from mcp_tools.reads.values import parse_as, parse_for
from mcp_tools.tables.columns import Column, field_column
from mcp_tools.tables.links import is_tags
from mcp_tools.tables.masks import MASK
from mcp_tools.tables.secrets import is_secret_name
from mcp_tools.writes import tags
from mcp_tools.writes.binding import declared_fields
from mcp_tools.writes.keys import listed_keys
from mcp_tools.writes.target import Target

NOT_A_FIELD = "__all__"

# A decimal or a float field is an integer field, so they come first.
_INPUT_TYPES: list[tuple[Any, str]] = [
    (forms.BooleanField, "boolean"),
    (forms.DecimalField, "decimal"),
    (forms.FloatField, "float"),
    (forms.IntegerField, "integer"),
    (forms.DateTimeField, "datetime"),
    (forms.SplitDateTimeField, "datetime"),
    (forms.DateField, "date"),
    (forms.DurationField, "duration"),
]


def invalid(errors: dict[str, list[str]]) -> ToolError:
    problems = [
        " ".join(messages if name == NOT_A_FIELD else [f"{name}:", *messages])
        for name, messages in errors.items()
    ]
    return ToolError(" ".join(problems), "invalid_arguments", {"errors": errors})


def unseen_value(name: str) -> ToolError:
    problem = _("This holds a value that is masked for you, so you cannot replace or erase it.")
    return ToolError(f"{name}: {problem}", "masked_field", {"errors": {name: [problem]}})


def no_such_key(model: Any, key: Any) -> str:
    message = _("There is no %(model)s with the id %(id)s among those that you may see.")
    return message % {"model": model._meta.verbose_name, "id": str(key)[:100]}


def extra_input(form_field: Any) -> tuple[str, list[tuple[Any, Any]]]:
    """The type and the choices of an input that the form has and the model has not."""
    if isinstance(form_field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
        return "json", []
    kind = next((name for base, name in _INPUT_TYPES if isinstance(form_field, base)), "text")
    # Only a fixed list: a queryset or a callable could name rows that the caller may not see.
    fixed: Iterable[tuple[Any, Any]] = flatten_choices(fixed_choices(form_field))
    return kind, [(str(value), label) for value, label in fixed if value != ""]


def form_class_for(target: Target, obj: Any = None, only: Any = None) -> Any:
    """The host's form, or one of the visible fields: of `only` those, if it is given."""
    if form_class := target.manifest.get_form(target.caller, obj):
        return form_class
    names = tuple([name for name in target.editable if only is None or name in only])
    return target.remember(names, lambda: forms.modelform_factory(target.model, fields=names))


def described_fields(target: Target, is_new: bool) -> dict[str, Any]:
    """The fields that arguments may set, as far as that can be said without a row."""
    form_class = target.manifest.get_form_to_describe(target.caller, is_new)
    form_class = form_class or _form_to_describe(target.model, *target.editable)
    return writable(target, declared_fields(form_class), None, is_new)


@lru_cache(maxsize=1024)
def _form_to_describe(model: Any, *names: str) -> Any:
    """A cached form. Never validate with it: its relations keep the first tenant's querysets."""
    return forms.modelform_factory(model, fields=names)


def writable(target: Target, fields: dict[str, Any], obj: Any, is_new: bool) -> dict[str, Any]:
    """The fields of a form that arguments may set."""
    locked = set(target.manifest.get_readonly_fields(target.caller, obj))
    if not is_new:
        locked.update(["id"], [column.name for column in target.key])
    settable = {
        name: field
        for name, field in fields.items()
        if not (name in locked or field.disabled or isinstance(field, forms.FileField))
        and _is_visible(target, name, field)
    }
    # A form has one field for an amount and its currency, where a row has two.
    for amount, currency in target.currencies.items():
        if isinstance(settable.get(amount), forms.MultiValueField) and currency not in locked:
            settable.setdefault(currency, settable[amount].fields[1])
    return settable


def _is_visible(target: Target, name: str, form_field: Any) -> bool:
    if name in target.links:
        # A field of text takes the names of tags.
        return not is_tags(target.links[name]) or isinstance(form_field, forms.CharField)
    return name not in target.unsettable and (name in target.stored or not is_secret_name(name))


def stamped_instance(target: Target, database: str | None = None) -> tuple[Any, set[str]]:
    """A new row as the host stamps it, and the names of the fields that this has set."""
    obj = target.model()
    obj._state.db = database
    blank = dict(vars(obj))
    # A stamp that reads the user's values cannot finish yet. It runs again once they are there.
    with suppress(ObjectDoesNotExist, AttributeError, TypeError):
        target.manifest.stamp(target.caller, obj)
    fields = target.model._meta.concrete_fields
    return obj, {f.name for f in fields if vars(obj).get(f.attname) != blank.get(f.attname)}


def by_field_name(target: Target, args: dict[str, Any]) -> dict[str, Any]:
    """SQL shows `customer_id`, so that is accepted for `customer`."""
    if (names := target.attnames).keys().isdisjoint(args):
        return args
    # Where both are given the field's own name wins, which is the one that a card edits.
    return {names.get(key, key): value for key, value in args.items() if names.get(key) not in args}


def read_values(
    target: Target,
    obj: Any,
    current: dict[str, Any],
    fields: dict[str, Any],
    given: dict[str, Any],
    *,
    is_undo: bool,
) -> dict[str, Any]:
    """The given values as Python's, less any mask that was merely sent back.

    An undo's values come from the server, and replace only what the same user wrote.
    """
    values, errors = {}, {}
    maskable = set() if is_undo else target.maskable
    for name, value in given.items():
        if name not in fields:
            message = _("There is no such field that you may set.") + suggest(name, fields)
            errors[name[:100]] = [message]
        elif name in maskable and str(value).strip().rpartition("@")[2] == MASK:
            if obj._state.adding or value != masked(current.get(name)):
                errors[name] = [_("This is a mask, not a value. Give the real one.")]
        elif not is_undo and _is_unseen(target, obj, name, current.get(name)):
            # Even if it is the same value, or the answer would confirm a guess.
            raise unseen_value(name)
        else:
            try:
                values[name] = _read(target, name, fields[name], value, current.get(name))
            except ToolError as error:
                is_shown = not is_undo or name in target.plain
                errors[name] = [error.message if is_shown else _("This value is not valid.")]
    if not given.keys() <= fields.keys():
        valid = described_fields(target, obj._state.adding)
        errors[NOT_A_FIELD] = [_("The fields are: %(names)s.") % {"names": ", ".join(valid)}]
    if errors:
        raise invalid(errors)
    return values


def _is_unseen(target: Target, obj: Any, name: str, current: Any) -> bool:
    if obj._state.adding or current in (None, "") or not target.table.masks(target.stored[name]):
        return False
    return name not in target.manifest.get_overwrite_masked(target.caller)


def _read(target: Target, name: str, form_field: Any, value: Any, current: Any) -> Any:
    field = target.stored.get(name)
    if isinstance(form_field, forms.ModelChoiceField) or (field and field.is_relation):
        return _read_keys(target, form_field, field, value, current)
    if is_tags(target.links.get(name)):
        return tags.read_names(target.links[name], value)
    if field is None and isinstance(form_field, forms.SplitDateTimeField) and value:
        return parse_as("datetime", value, name)
    if field is None or isinstance(form_field, forms.MultipleChoiceField):
        return value
    return _read_value(target.remember(("column", name), lambda: field_column(field)), value)


def _read_value(column: Column, value: Any) -> Any:
    if value is None or (column.type != "text" and isinstance(value, str) and not value.strip()):
        if column.type == "boolean" and not column.field.null:
            raise ToolError(_("Give true or false."))
        return None
    if element := column.element:
        if not isinstance(value, list):
            raise ToolError(_("Give a list."))
        return [_read_value(element, item) for item in value]
    return value if value == "" else parse_for(column, value)


def _read_keys(target: Target, form_field: Any, field: Any, value: Any, current: Any) -> Any:
    """A key may stay as it is, name the user, or point at a row that the user may see."""
    is_many = isinstance(form_field, forms.ModelMultipleChoiceField)
    if value in (None, "", []):
        return [] if is_many else None
    model = field.related_model if field else form_field.queryset.model
    key = field.target_field if field else model._meta.pk
    items = value if is_many and isinstance(value, list) else [value]
    keys = [parse_for(target.remember(key, lambda: field_column(key)), item) for item in items]
    listed = target.remember((model, key), set[Any])
    if not listed.issuperset(keys):
        listed |= listed_keys(target.caller, model, key.attname, keys)
    allowed = {current, *listed.intersection(keys)}
    if model._meta.concrete_model is get_user_model():
        allowed.add(getattr(target.caller.user, key.attname))
    for unknown in (item for item in keys if item not in allowed):
        raise ToolError(no_such_key(model, unknown))
    return keys if is_many else keys[0]
