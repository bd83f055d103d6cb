"""A write's fields as its card shows them."""

from dataclasses import replace
from typing import Any

from django.utils.text import Truncator, capfirst

from mcp_tools.audit.redaction import masked
from mcp_tools.tables.columns import field_column
from mcp_tools.tables.links import is_tags
from mcp_tools.tables.translations import is_translated, original_name
from mcp_tools.tools.preview import ABSENT, CardField
from mcp_tools.writes.drafts import Draft
from mcp_tools.writes.inputs import extra_input
from mcp_tools.writes.labels import label_of
from mcp_tools.writes.target import Target

MAX_RELATED_CHOICES = 50
MAX_DELETED_CHARS = 200


def changed_fields(draft: Draft) -> list[CardField]:
    """What was given, and what the form's cleaning has changed besides."""
    target = draft.target
    after = target.values(draft.obj)
    also = [
        name
        for name, field in target.stored.items()
        # A translated field only repeats the field of one language, which says more.
        if name not in draft.given
        and after[name] != draft.before[name]
        and not is_translated(field)
    ]
    labels = {}
    for name in list(also):
        if (original := original_name(target.stored[name])) in draft.given:
            labels[original] = capfirst(target.stored[name].verbose_name)
            also.remove(name)
    fields = [] if draft.is_new else [key_field(target, draft.obj)]
    for name in _with_currencies(target, [*draft.given, *also]):
        field = (target.stored | target.links).get(name)
        if field is None:
            extra, value = draft.form.fields[name], draft.given[name]
            kind, choices = extra_input(extra)
            fields.append(CardField(name, value, extra.label, kind, choices=choices, editable=True))
            continue
        old, new = draft.before[name], after.get(name, draft.given.get(name))
        if target.table.masks(field):
            # The user knows what they gave. Cleaning could have mixed the stored value into it.
            old, new = masked(old), draft.given.get(name, masked(new))
        old = ABSENT if draft.is_new else old
        shown = _shown(target, field, new, old, editable=name in draft.given)
        fields.append(replace(shown, label=labels.get(name, shown.label)))
    return fields


def deleted_fields(target: Target, obj: Any) -> list[CardField]:
    """Enough of the row to know it by."""
    fields = [key_field(target, obj)]
    for name, value in target.values(obj).items():
        field = target.stored[name]
        if value in (None, "") or target.table.columns[name] in target.table.key:
            continue
        if target.table.masks(field):
            value = masked(value)
        elif isinstance(value, str):
            value = Truncator(value).chars(MAX_DELETED_CHARS)
        fields.append(_shown(target, field, value))
    return fields


def key_field(target: Target, obj: Any) -> CardField:
    key = target.table.key
    return CardField("id", obj.pk, "ID", key[0].type if len(key) == 1 else "json")


def _with_currencies(target: Target, names: list[str]) -> list[str]:
    """An amount and its currency are shown together, whichever of them changes."""
    shown = list[str]()
    for name in names:
        pairs = [pair for pair in target.currencies.items() if name in pair]
        shown += [each for pair in pairs for each in pair] or [name]
    return list(dict.fromkeys(shown))


def _shown(
    target: Target, field: Any, new: Any, old: Any = ABSENT, editable: bool = False
) -> CardField:
    label = capfirst(field.verbose_name)
    if is_tags(field):
        return CardField(field.name, new, label, "json", old, editable=editable)
    column = field_column(field, is_masked=target.table.masks(field))
    choices = column.choices
    if field.is_relation and not column.is_masked:
        used = [key for side in (old, new) for key in (side if isinstance(side, list) else [side])]
        keys = [key for key in used if key is not None and key is not ABSENT]
        choices = _related_choices(target, field, keys, with_others=editable)
    kind = "json" if field.many_to_many else column.type
    if not editable:
        choices = [choice for choice in choices if field.many_to_many or choice[0] in (old, new)]
    currency = target.currencies.get(field.name, "")
    return CardField(field.name, new, label, kind, old, choices, editable, currency)


def _related_choices(
    target: Target, field: Any, keys: list[Any], with_others: bool
) -> list[tuple[Any, str]]:
    """The names of the related rows, and some others to choose from."""
    table = target.caller.access.table(field.related_model)
    if table is None or not table.plain_column(field.target_field):
        return []
    key = field.target_field.attname
    rows = list(table.rows().filter(**{f"{key}__in": keys}))
    if with_others:
        rows += table.rows().order_by("pk")[:MAX_RELATED_CHOICES]
    names = {getattr(row, key): label_of(table, row) for row in rows}
    return sorted(names.items(), key=lambda choice: choice[1].casefold())
