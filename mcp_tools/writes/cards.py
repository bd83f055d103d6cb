"""A write's fields as its card shows them."""

from dataclasses import replace
from functools import partial
from typing import Any

from django.utils.text import Truncator, capfirst

from mcp_tools.audit.redaction import masked
from mcp_tools.errors import Refusal
from mcp_tools.tables.columns import field_column
from mcp_tools.tables.links import is_tags
from mcp_tools.tables.translations import is_translated, original_name
from mcp_tools.tables.types import NUMBERS
from mcp_tools.tools.base import ModelTool
from mcp_tools.tools.preview import ABSENT, CardField, Preview, fingerprint_of
from mcp_tools.writes.deletion import Deletion
from mcp_tools.writes.drafts import Draft
from mcp_tools.writes.inputs import NOT_A_FIELD, extra_input
from mcp_tools.writes.labels import MAX_LABEL_CHARS, NAMING_FIELDS, label_of
from mcp_tools.writes.target import Target

MAX_RELATED_CHOICES = 50
MAX_DELETED_CHARS = 200
TAG_CHARS = 12


class Presenter:
    """Makes the previews of one card's writes."""

    def __init__(self, target: Target, tool: ModelTool) -> None:
        self.target, self.verb, self._label = target, tool.verb, str(tool.label)
        self._fields = target.stored | target.links
        self._labels = {name: str(capfirst(f.verbose_name)) for name, f in self._fields.items()}
        self._columns = {
            name: field_column(field, is_masked=target.table.masks(field))
            for name, field in self._fields.items()
            if not is_tags(field)
        }
        self._choices = {name: column.choices for name, column in self._columns.items()}
        # What can be added up: numbers that are neither keys nor codes for choices.
        self._amounts = {
            name
            for name, column in self._columns.items()
            if not (column.field.is_relation or column.field.unique or self._choices[name])
            and column.type in NUMBERS
        }
        deleting = target.caller.access.named(target.tool_name("delete"))
        self._may_undo = self.verb == "update" or bool(
            deleting and target.caller.access.permits(deleting)
        )

    def saving(self, draft: Draft, *, is_editable: bool) -> Preview:
        fields = self._changed_fields(draft, is_editable and not draft.is_undo)
        return Preview(
            self._title(draft.label),
            fields,
            fingerprint=draft.fingerprint,
            is_undoable=self._may_undo and draft.restorable is not None,
            row=self._row(draft.label, fields),
        )

    def deleting(self, deletion: Deletion) -> Preview:
        label, fields = label_of(self.target.table, deletion.obj), self._known_by(deletion.obj)
        # Two rows may take the same record, which counts once. Its key may be hidden or masked.
        cascades = {
            str(model._meta.verbose_name_plural): [fingerprint_of(r.pk)[:TAG_CHARS] for r in rows]
            for model, rows in deletion.taken.items()
        }
        row = self._row(label, fields) | {"cascades": cascades}
        title, effects = self._title(label), deletion.effects
        return Preview(title, fields, effects, True, deletion.fingerprint, row=row)

    def refused(self, args: dict[str, Any]) -> Preview:
        """A row that cannot be written, with the values that were meant for it."""
        target = self.target
        obj = None if self.verb == "create" else target.peek(args.get("id"))
        before = target.values(obj) if obj else {}
        fields = [
            CardField(name, value, self._labels.get(name, ""))
            if name not in target.plain or name not in self._columns
            else CardField(
                name, value, self._labels[name], self._columns[name].type, before.get(name, ABSENT)
            )
            for name, value in args.items()
            if name != "id" or self.verb == "create"
        ]
        if self.verb == "create":
            named = [*map(args.get, NAMING_FIELDS), *args.values()]
            label = next((text for text in named if text and isinstance(text, str)), "")
        else:
            label = label_of(target.table, obj) if obj else f"#{args.get('id') or '?'}"
            fields.insert(0, CardField("id", args.get("id"), "ID"))
        label = label[:MAX_LABEL_CHARS]
        return Preview(self._title(label), fields, row={"name": label, "action": self.verb})

    def problem(self, refusal: Refusal) -> str:
        """Its message, with each field under the label that people know it by."""
        errors = refusal.details.get("errors", {NOT_A_FIELD: [refusal.message]})
        return " ".join(
            " ".join(found if name == NOT_A_FIELD else [f"{self._labels.get(name, name)}:", *found])
            for name, found in errors.items()
        )

    def _title(self, name: str) -> str:
        return f"{self._label} “{name}”" if name else self._label

    def _row(self, name: str, fields: list[CardField]) -> dict[str, Any]:
        amounts = [field.k for field in fields if field.k in self._amounts]
        return {"name": name, "action": self.verb, "amounts": amounts}

    def _changed_fields(self, draft: Draft, is_editable: bool) -> list[CardField]:
        """What was given, and what the form's cleaning has changed besides."""
        target = self.target
        after = target.values(draft.obj)
        also, labels = [], {}
        for name, field in target.stored.items():
            # A translated field only repeats the field of one language, which says more.
            if name in draft.given or after[name] == draft.before[name] or is_translated(field):
                continue
            if (original := original_name(field)) in draft.given:
                labels[original] = self._labels[name]
            else:
                also.append(name)
        fields = [] if draft.is_new else [self._key_field(draft.obj)]
        for name in with_currencies(target, [*draft.given, *also]):
            if name not in self._fields:
                extra, value = draft.form.fields[name], draft.given[name]
                kind, choices = extra_input(extra)
                fields.append(
                    CardField(name, value, extra.label, kind, ABSENT, choices, is_editable)
                )
                continue
            old, new = draft.before[name], after.get(name, draft.given.get(name))
            if name not in target.plain:
                # The user knows what they gave. Cleaning could have mixed the stored value into it.
                known = {} if draft.is_undo else draft.given
                old, new = masked(old), known.get(name, masked(new))
            old = ABSENT if draft.is_new else old
            shown = self._shown(name, new, old, editable=is_editable and name in draft.given)
            fields.append(replace(shown, label=labels[name]) if name in labels else shown)
        return fields

    def _known_by(self, obj: Any) -> list[CardField]:
        """Enough of the row to know it by."""
        target, fields = self.target, [self._key_field(obj)]
        for name, value in target.values(obj).items():
            if value in (None, "") or target.table.columns[name] in target.key:
                continue
            if name not in target.plain:
                value = masked(value)
            elif isinstance(value, str) and len(value) > MAX_DELETED_CHARS:
                value = Truncator(value).chars(MAX_DELETED_CHARS)
            fields.append(self._shown(name, value))
        return fields

    def _key_field(self, obj: Any) -> CardField:
        key = self.target.key
        return CardField("id", obj.pk, "ID", key[0].type if len(key) == 1 else "json")

    def _shown(self, name: str, new: Any, old: Any = ABSENT, editable: bool = False) -> CardField:
        target, field, label = self.target, self._fields[name], self._labels[name]
        if name not in self._columns:
            return CardField(name, new, label, "json", old, editable=editable)
        column, choices = self._columns[name], self._choices[name]
        if field.is_relation and not column.is_masked:
            used = [k for side in (old, new) for k in (side if isinstance(side, list) else [side])]
            keys = [key for key in used if key is not None and key is not ABSENT]
            find = partial(_related_choices, target, field, keys, with_others=editable)
            choices = target.remember((name, editable, *keys), find)
        kind = "json" if field.many_to_many else column.type
        if choices and not editable:
            choices = [each for each in choices if field.many_to_many or each[0] in (old, new)]
        currency = target.currencies.get(name, "")
        return CardField(name, new, label, kind, old, choices, editable, currency, column.is_masked)


def with_currencies(target: Target, names: list[str]) -> list[str]:
    """An amount and its currency are shown together, whichever of them changes."""
    if not target.currencies:
        return names
    shown = list[str]()
    for name in names:
        pairs = [pair for pair in target.currencies.items() if name in pair]
        shown += [each for pair in pairs for each in pair] or [name]
    return list(dict.fromkeys(shown))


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
