"""`create`, `update` and `delete`. One row or thousands pass through the same methods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from django.db import IntegrityError
from django.utils.text import format_lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mcp_tools.caller import Caller
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.reads.rows import read
from mcp_tools.reads.tools import GetArguments
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tools.base import Call, ModelTool, attempt, blamed_on
from mcp_tools.tools.preview import Applied, Preview
from mcp_tools.tools.schemas import schema_of
from mcp_tools.writes import cards, inputs, reversal
from mcp_tools.writes.change_log import changes_between, history_entry, store_history
from mcp_tools.writes.deletion import Deletion, plan_deletion
from mcp_tools.writes.drafts import Draft, draft_change, draft_new, fingerprint_row
from mcp_tools.writes.labels import label_of
from mcp_tools.writes.schemas import fields_schema
from mcp_tools.writes.scope import Change, change_of, leaving_scope, out_of_scope, require_in_scope
from mcp_tools.writes.target import Target
from mcp_tools.writes.uniqueness import TakenKeys

T = TypeVar("T")


class WriteTool(ModelTool):
    action: ClassVar[Any]  # names the tool, and with a record's name, its card

    def __init__(self, manifest: ModelTools) -> None:
        super().__init__(manifest)
        self.risk = "low" if self.verb in manifest.low_risk and self.verb != "delete" else "confirm"
        self.label = format_lazy(self.action, record=manifest.model._meta.verbose_name)

    def denial_reason(self, caller: Caller) -> str | None:
        if reason := super().denial_reason(caller):
            return reason
        return None if self.table(caller).key else "its primary key is hidden or masked"

    def writes_to(self, caller: Caller) -> str:
        return self.target(caller).database

    def target(self, caller: Caller) -> Target:
        return Target(caller, self.manifest)

    def title(self, name: str, count: int = 1) -> str:
        if count != 1:
            records = f"{count} {self.manifest.model._meta.verbose_name_plural}"
            return str(self.action).format(record=records)
        return f"{self.label} “{name}”" if name else str(self.label)

    def plan(self, target: Target, call: Call) -> Any:
        """Validate a call, on a target that the calls of one card share."""
        raise NotImplementedError

    def preview_on(self, target: Target, calls: Sequence[Call]) -> list[Preview | Refusal]:
        raise NotImplementedError

    def preview_each(self, calls: Sequence[Call]) -> list[Preview | Refusal]:
        return self.preview_on(self._loaded_for(calls), calls)

    def fingerprint_each(self, calls: Sequence[Call]) -> list[str | Refusal]:
        target = calls[0].locked = self._loaded_for(calls)
        return [attempt(self._fingerprint, target, call) for call in calls]

    def _fingerprint(self, target: Target, call: Call) -> str:
        return str(self.plan(target, call).fingerprint)

    def _loaded_for(self, calls: Sequence[Call]) -> Target:
        target = self.target(calls[0].caller)
        if self.verb != "create":
            target.preload([call.args["id"] for call in calls if "id" in call.args])
        return target

    def _write_each(
        self, calls: Sequence[Call], write: Callable[[Target, Call], T]
    ) -> tuple[Target, list[T]]:
        # The rows that were just locked and checked serve again, unless the card has written since.
        first, results = calls[0], []
        target = (
            first.locked if first.locked and not first.progress.done else self._loaded_for(calls)
        )
        with target.writing():
            for call in calls:
                target.statements.clear()
                results.append(blamed_on(call, write, target, call))
                call.progress.done += 1
        return target, results


@dataclass
class Saved:
    """What is kept of a draft, once its row is saved."""

    call: Call
    pk: Any
    before: dict[str, Any]
    given: list[str]
    restorable: list[str] | None  # None if it cannot be undone
    dependants: list[str]


class SaveTool(WriteTool):
    def preview_on(self, target: Target, calls: Sequence[Call]) -> list[Preview | Refusal]:
        taken, shown = TakenKeys(self.manifest.model), cards.Presenter(target, self)
        changes: list[Change] = []

        def preview(call: Call) -> Preview:
            draft: Draft = self.plan(target, call)
            taken.take(draft.obj, draft.given if draft.is_new else draft.changed)
            changes.append(change_of(draft))
            return shown.saving(draft, is_editable=len(calls) == 1)

        previews = [attempt(preview, call) for call in calls]
        valid = [at for at, each in enumerate(previews) if isinstance(each, Preview)]
        for at, is_leaving in zip(valid, leaving_scope(target, changes), strict=True):
            if is_leaving:
                previews[at] = out_of_scope(target)
        return previews

    def run_each(self, calls: Sequence[Call]) -> list[Applied]:
        target, saved = self._write_each(calls, self._save)
        # Only now, since a later row's signals may have changed an earlier one.
        rows = {row.pk: row for row in target.among(target.scope(), [each.pk for each in saved])}
        applied, history = [], []
        for each in saved:
            row = rows.get(each.pk) or blamed_on(each.call, _in_scope, target, each.pk)
            links = {n: target.linked(row, n)[0] for n in each.given if n in target.links}
            now = target.values(row) | links
            changes = changes_between(target, each.before, now)
            label = label_of(target.table, row)
            history.append(history_entry(target, self.verb, row.pk, label, changes))
            result = {f"{self.verb}d": True, "id": row.pk}
            if each.call.max_rows:
                result["row"] = _row(each.call, target, row)
            stored = {name: now[name] for name in each.given if name in target.plain}
            applied.append(Applied(result, changes, stored, self._undo(target, each, row, changes)))
        store_history(target, history)
        return applied

    def _save(self, target: Target, call: Call) -> Saved:
        draft = self.plan(target, call)
        if self.risk == "low" and not call.is_approved:
            require_in_scope(draft)
        try:
            self.manifest.save(call.caller, draft.form, change=not draft.is_new)
        except IntegrityError as error:
            # The database's own words would quote other rows.
            problem = gettext("A value is missing, or clashes with another record.")
            raise inputs.invalid({inputs.NOT_A_FIELD: [problem]}) from error
        # What the site adds along with a row is no reason to keep that row later.
        has_more = draft.is_new and len(target.statements) > 1
        dependants = reversal.dependants_of(draft.obj, target.database) if has_more else []
        before = {} if draft.is_new else draft.before
        given = cards.with_currencies(target, list(draft.given))
        return Saved(call, draft.obj.pk, before, given, draft.restorable, dependants)

    def _undo(self, target: Target, saved: Saved, row: Any, changes: Any) -> dict[str, Any] | None:
        raise NotImplementedError


class CreateTool(SaveTool):
    verb = "create"
    action = _("Add {record}")

    def describe(self, caller: Caller) -> str:
        return f"Create one {self.manifest.model._meta.verbose_name}."

    def input_schema(self, caller: Caller) -> dict[str, Any]:
        return fields_schema(self.target(caller), is_new=True)

    def plan(self, target: Target, call: Call) -> Draft:
        return draft_new(target, call.args)

    def _undo(self, target: Target, saved: Saved, row: Any, changes: Any) -> dict[str, Any] | None:
        if saved.restorable is None:
            return None
        return reversal.of_creation(target, row, saved.dependants)


class UpdateTool(SaveTool):
    verb = "update"
    action = _("Change {record}")
    arguments = GetArguments

    def describe(self, caller: Caller) -> str:
        name = self.manifest.model._meta.verbose_name
        return f"Update one {name}. Give its id and only the fields that change; null clears one."

    def input_schema(self, caller: Caller) -> dict[str, Any]:
        key = schema_of(GetArguments)
        fields = fields_schema(self.target(caller), is_new=False)
        properties = key["properties"] | fields["properties"]
        return {**key, "properties": properties, "required": ["id", *fields["required"]]}

    def plan(self, target: Target, call: Call) -> Draft:
        key, args = self._split(call)
        obj = target.load(key, "update")
        target.release(obj)  # since its form is about to change it
        return draft_change(target, obj, args, call.undo, must_change=call.must_change)

    def _fingerprint(self, target: Target, call: Call) -> str:
        """The form is left for the write itself, which is in the same transaction."""
        key, args = self._split(call)
        return fingerprint_row(
            target, target.load(key, "update"), inputs.by_field_name(target, args)
        )

    def _split(self, call: Call) -> tuple[Any, dict[str, Any]]:
        args = dict(call.args)
        if type(args.get("id")) not in (int, str):  # which are valid as they are
            args["id"] = self.parse({"id": args["id"]} if "id" in args else {}).id
        return args.pop("id"), args

    def _undo(self, target: Target, saved: Saved, row: Any, changes: Any) -> dict[str, Any] | None:
        if saved.restorable is None:
            return None
        old = {name: saved.before[name] for name in saved.restorable if name in changes}
        return reversal.of_change(target, self.name, row, old)


class DeleteTool(WriteTool):
    verb = "delete"
    action = _("Delete {record}")
    arguments = GetArguments

    def describe(self, caller: Caller) -> str:
        return f"Delete one {self.manifest.model._meta.verbose_name}, and all that depends on it."

    def plan(self, target: Target, call: Call) -> Deletion:
        obj = target.load(self.parse(call.args).id, "delete")
        if call.undo and not target.is_writing:
            reversal.require_as_created(target, obj, call.undo)
        return plan_deletion(target, obj)

    def preview_on(self, target: Target, calls: Sequence[Call]) -> list[Preview | Refusal]:
        shown = cards.Presenter(target, self)
        return [attempt(lambda one: shown.deleting(self.plan(target, one)), call) for call in calls]

    def run_each(self, calls: Sequence[Call]) -> list[Applied]:
        history, taken = [], set[Any]()

        def delete(target: Target, call: Call) -> Applied:
            # In a tree, an earlier row of the card may have taken this one with it.
            if (pk := target.pk_of(self.parse(call.args).id)) in taken:
                return Applied({"deleted": True, "id": pk}, {})
            deletion = self.plan(target, call)
            obj = deletion.obj
            target.release(obj)
            pk, label, old = obj.pk, label_of(target.table, obj), target.values(obj)
            taken.update(row.pk for row in deletion.taken.get(type(obj), ()))
            self.manifest.delete(call.caller, obj)
            history.append(history_entry(target, self.verb, pk, label))
            return Applied({"deleted": True, "id": pk}, changes_between(target, old, {}))

        target, applied = self._write_each(calls, delete)
        store_history(target, history)
        return applied


def _in_scope(target: Target, pk: Any) -> Any:
    if (row := target.scope().filter(pk=pk).first()) is None:
        raise out_of_scope(target)
    return row


def _row(call: Call, target: Target, obj: Any) -> dict[str, Any]:
    rows = target.scope().filter(pk=obj.pk)
    try:
        return read(call, target.table, rows)[0]
    except ToolError as error:
        if error.code != "result_too_large":
            raise
        # That a row is too large to show is no reason to undo its change.
        return read(call, target.table, rows, [column.name for column in target.table.key])[0]
