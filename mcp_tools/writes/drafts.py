"""A create or an update that has passed validation, and is not saved yet."""

from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.tables.links import is_tags
from mcp_tools.tools.preview import fingerprint_of
from mcp_tools.writes import binding, inputs
from mcp_tools.writes.labels import label_of
from mcp_tools.writes.target import Target, seen_state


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

    @property
    def obj(self) -> Any:
        return self.form.instance


def draft_new(target: Target, args: dict[str, Any]) -> Draft:
    obj, stamped = inputs.stamped_instance(target, target.database)
    draft = _validated(target, obj, inputs.form_class_for(target), args)
    chosen = target.values(obj)
    target.manifest.stamp(target.caller, obj)
    final = target.values(obj)
    if overruled := [name for name in draft.given if chosen.get(name) != final.get(name)]:
        raise inputs.invalid({name: [_("The site sets this itself.")] for name in overruled})
    # What is not set by now may be left for `save()` to set.
    unset = {field.name for field in obj._meta.fields} - stamped - set(draft.form.fields)
    _check_constraints(obj, exclude=unset)
    # A form overlooks a key that is composite or not on it, and `save()` would overwrite that row.
    if obj.pk is not None and target.model._base_manager.using(target.database).filter(pk=obj.pk):
        raise inputs.invalid({inputs.NOT_A_FIELD: [_("A record with this id already exists.")]})
    if not target.manifest.has_permission(target.caller, "create", obj):
        raise ToolError(_("You do not have permission to do this."), "not_permitted")
    draft.label, draft.stamped = label_of(target.table, obj), stamped
    return draft


def draft_change(target: Target, key: Any, args: dict[str, Any]) -> Draft:
    obj = target.load(key, "update")
    names = set(inputs.by_field_name(target, args))
    names |= {amount for amount, currency in target.currencies.items() if currency in names}
    links = [target.linked(obj, name)[0] for name in sorted(names & set(target.links))]
    fingerprint = fingerprint_of(seen_state(target.table, obj), links)
    draft = _validated(target, obj, inputs.form_class_for(target, obj, only=names), args)
    if not draft.given:
        raise ToolError(_("Give at least one field to change."), "invalid_arguments")
    _check_constraints(obj, exclude=set())
    draft.fingerprint = fingerprint
    return draft


def _validated(target: Target, obj: Any, form_class: Any, args: dict[str, Any]) -> Draft:
    is_new, label, before = obj._state.adding, label_of(target.table, obj), target.values(obj)
    form = binding.unbound(form_class, obj)
    fields = inputs.writable(target, form.fields, None if is_new else obj, is_new)
    given = inputs.read_values(target, obj, fields, inputs.by_field_name(target, args))
    draft = Draft(target, form, given, deepcopy(before), label, is_new)
    binding.bind(form, given)
    hidden_links = {}
    for name in set(given) & set(target.links):
        draft.before[name], hidden_links[name] = target.linked(obj, name)
        if hidden_links[name] and not is_tags(target.links[name]):
            form.initial[name] = draft.before[name]  # or `changed_data` would count them as removed
    if not binding.is_valid(form):
        plain = {name for name, column in target.table.columns.items() if column.is_plain}
        shown = {*given, *plain, *(name for name in fields if is_new or name not in target.stored)}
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


def _check_constraints(obj: Any, exclude: set[str]) -> None:
    """A form skips each constraint that involves a field which it lacks, such as the tenant."""
    try:
        obj.validate_unique(exclude)
        obj.validate_constraints(exclude)
    except ValidationError as error:
        raise inputs.invalid({inputs.NOT_A_FIELD: error.messages}) from None
