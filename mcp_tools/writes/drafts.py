"""A create or an update that has passed validation, and is not saved yet."""

from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.tables.links import is_tags
from mcp_tools.tools.preview import fingerprint_of
from mcp_tools.writes import binding, inputs
from mcp_tools.writes.labels import label_of
from mcp_tools.writes.target import Target, seen_state
from mcp_tools.writes.uniqueness import check_constraints


@dataclass
class Draft:
    target: Target
    form: Any
    given: dict[str, Any]
    before: dict[str, Any]  # the visible fields, and the given many-to-many ones
    label: str
    is_new: bool
    fingerprint: str = ""
    stamped: Collection[str] = ()  # the fields of a new row that the host has set
    changed: Collection[str] = ()  # the visible fields of the row's own table that now differ
    restorable: list[str] | None = None  # the fields that an undo could set; None if it is no use
    is_undo: bool = False

    @property
    def obj(self) -> Any:
        return self.form.instance


def draft_new(target: Target, args: dict[str, Any]) -> Draft:
    obj, stamped = inputs.stamped_instance(target, target.database)
    args = inputs.by_field_name(target, args)
    draft = _validated(target, obj, inputs.form_class_for(target), args)
    chosen = target.values(obj)
    target.manifest.stamp(target.caller, obj)
    final = target.values(obj)
    if overruled := [name for name in draft.given if chosen.get(name) != final.get(name)]:
        raise inputs.invalid({name: [_("The site sets this itself.")] for name in overruled})
    # What is not set by now may be left for `save()` to set.
    unset = {field.name for field in obj._meta.fields} - stamped - set(draft.form.fields)
    check_constraints(obj, unset, None)
    # A form overlooks a key that is composite or not on it, and `save()` would overwrite that row.
    if obj.pk is not None and target.model._base_manager.using(target.database).filter(pk=obj.pk):
        raise inputs.invalid({inputs.NOT_A_FIELD: [_("A record with this id already exists.")]})
    if not target.permits("create", obj):
        raise ToolError(_("You do not have permission to do this."), "not_permitted")
    draft.label, draft.stamped = label_of(target.table, obj), stamped
    return draft


def draft_change(
    target: Target,
    obj: Any,
    args: dict[str, Any],
    undo: dict[str, Any] | None = None,
    *,
    must_change: bool = False,
) -> Draft:
    args = inputs.by_field_name(target, undo["values"] if undo else args)
    names = {*args, *(amount for amount, unit in target.currencies.items() if unit in args)}
    fingerprint = "" if target.is_writing else fingerprint_row(target, obj, names)
    if undo and fingerprint not in ("", undo["fingerprint"]):
        raise changed_since()
    form_class, stored = inputs.form_class_for(target, obj, only=names), dict(vars(obj))
    draft = _validated(target, obj, form_class, args, is_undo=bool(undo), must_change=must_change)
    if not draft.given:
        raise ToolError(_("Give at least one field to change."), "invalid_arguments")
    after = target.values(obj)
    draft.changed = [name for name, value in after.items() if value != draft.before[name]]
    if draft.restorable is not None and target.has_our_form:
        draft.restorable += _set_by_cleaning(draft)
    # Cleaning may have changed fields that the caller does not see, too.
    now, fields = vars(obj), target.model._meta.concrete_fields
    touched = [f.name for f in fields if now.get(f.attname) is not stored.get(f.attname)]
    check_constraints(obj, (), touched)
    if must_change and not draft.changed and _is_as_stored(draft, draft.given | after):
        raise _unchanged()
    draft.fingerprint = fingerprint
    return draft


def fingerprint_row(target: Target, obj: Any, names: Collection[str]) -> str:
    """It covers all that the caller sees of the row, and the named many-to-many lists."""
    links = [target.linked(obj, name)[0] for name in sorted(target.links) if name in names]
    return fingerprint_of(seen_state(target.table, obj), links)


def changed_since() -> ToolError:
    return ToolError(_("It has changed since, or what you may see of it has."), "stale")


def _unchanged() -> ToolError:
    return ToolError("", "unchanged")


def _is_as_stored(draft: Draft, values: dict[str, Any]) -> bool:
    """A masked field always counts as changed, or the answer would confirm a guess."""
    target = draft.target

    def is_same(name: str) -> bool:
        value = sorted(values[name]) if name in target.links else values[name]
        return name in target.plain and value == draft.before[name]

    return all(map(is_same, draft.given))


def _validated(
    target: Target,
    obj: Any,
    form_class: Any,
    args: dict[str, Any],
    *,
    is_undo: bool = False,
    must_change: bool = False,
) -> Draft:
    is_new, before = obj._state.adding, target.values(obj)
    label = "" if target.is_writing else label_of(target.table, obj)
    form = binding.unbound(form_class, obj)
    fields = inputs.writable(target, form.fields, None if is_new else obj, is_new)
    given = inputs.read_values(target, obj, before, fields, args, is_undo=is_undo)
    # Cleaning may change a list or a JSON value in place.
    before |= {n: deepcopy(v) for n, v in before.items() if isinstance(v, (list, dict))}
    draft = Draft(target, form, given, before, label, is_new, is_undo=is_undo)
    # Nobody can say what the host has done with an input that only its form has.
    if all(name in before or name in target.links for name in given):
        draft.restorable = _restorable(target, fields, is_new)
    if is_undo:
        _keep_exact(form, given)
    binding.bind(form, given)
    hidden_links = {}
    for name in given.keys() & target.links.keys():
        draft.before[name], hidden_links[name] = target.linked(obj, name)
        if hidden_links[name] and not is_tags(target.links[name]):
            form.initial[name] = draft.before[name]  # or `changed_data` would count them as removed
    # Before validation, so that a row with nothing to change is not blamed for an old fault.
    if must_change and not is_new and _is_as_stored(draft, given):
        raise _unchanged()
    if not binding.is_valid(form):
        shown = {*target.plain, *(name for name in fields if is_new or name not in target.stored)}
        shown.update(() if is_undo else given)
        raise inputs.invalid(binding.errors_of(form, shown))
    for name, hidden in hidden_links.items():
        # The caller cannot have meant to remove what they do not know of.
        if is_tags(target.links[name]):
            given[name] = form.cleaned_data[name]
            form.cleaned_data[name] = [*given[name], *hidden]
        elif hidden:
            form.cleaned_data[name] = [
                *form.cleaned_data[name],
                *getattr(obj, name).filter(pk__in=hidden),
            ]
    return draft


def _restorable(target: Target, fields: dict[str, Any], is_new: bool) -> list[str]:
    """Those that the form can set. What `save()` works out, it works out again in an undo."""
    if is_new:
        return []
    # Where the form is ours, an undo's can have the field of the language that was written.
    languages = target.translations if target.has_our_form else {}
    return [*fields, *[name for name, of in languages.items() if of in fields]]


def _set_by_cleaning(draft: Draft) -> list[str]:
    """The other fields that the card shows as changed, as far as an undo's form could set them."""
    target, others = draft.target, set(draft.changed).difference(draft.restorable or ())
    if not others:
        return []
    fields = binding.declared_fields(inputs.form_class_for(target, draft.obj, only=others))
    return list(inputs.writable(target, fields, draft.obj, is_new=False))


def _keep_exact(form: Any, values: dict[str, Any]) -> None:
    """An old text comes back with its spaces, and an empty one as the null or text that it was."""
    for name, value in values.items():
        if isinstance(field := form.fields.get(name), forms.CharField):
            field.strip = False
            if value in (None, ""):
                field.empty_value = value
