from typing import Any, ClassVar

from django.db import IntegrityError
from django.utils.text import format_lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mcp_tools.caller import Caller
from mcp_tools.errors import ToolError
from mcp_tools.reads.rows import read
from mcp_tools.reads.tools import GetArguments
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tools.base import Call, ModelTool
from mcp_tools.tools.preview import Applied, Preview
from mcp_tools.tools.schemas import schema_of
from mcp_tools.writes import cards, inputs
from mcp_tools.writes.change_log import add_to_admin_history, changes_between
from mcp_tools.writes.deletion import Deletion, plan_deletion
from mcp_tools.writes.drafts import Draft, draft_change, draft_new
from mcp_tools.writes.labels import label_of
from mcp_tools.writes.schemas import fields_schema
from mcp_tools.writes.scope import out_of_scope, try_in_scope
from mcp_tools.writes.target import Target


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

    def fingerprint(self, call: Call, arguments: Draft | Deletion) -> str:
        return arguments.fingerprint

    def target(self, caller: Caller) -> Target:
        return Target(caller, self.manifest)

    def title(self, name: str) -> str:
        return f"{self.label} “{name}”" if name else str(self.label)


class SaveTool(WriteTool):
    def preview(self, call: Call, arguments: Draft) -> Preview:
        try_in_scope(arguments)
        fields = cards.changed_fields(arguments)
        return Preview(self.title(arguments.label), fields, fingerprint=arguments.fingerprint)

    def run(self, call: Call, arguments: Draft) -> Applied:
        draft, target = arguments, arguments.target
        if self.risk == "low":
            try_in_scope(draft)
        try:
            self.manifest.save(call.caller, draft.form, change=not draft.is_new)
        except IntegrityError as error:
            # The database's own words would quote other rows.
            problem = gettext("A value is missing, or clashes with another record.")
            raise inputs.invalid({inputs.NOT_A_FIELD: [problem]}) from error
        saved = target.in_scope(draft.obj).first()
        if saved is None:
            raise out_of_scope(target)

        links = {
            name: target.linked(saved, name)[0] for name in target.links if name in draft.given
        }
        old = {} if draft.is_new else draft.before
        changes = changes_between(target, old, target.values(saved) | links)
        add_to_admin_history(target, self.verb, saved.pk, label_of(target.table, saved), changes)
        done = "created" if draft.is_new else "updated"
        return Applied({done: True, "id": saved.pk, "row": _row(call, target, saved)}, changes)


class CreateTool(SaveTool):
    verb = "create"
    action = _("Add {record}")

    def describe(self, caller: Caller) -> str:
        return f"Create one {self.manifest.model._meta.verbose_name}."

    def input_schema(self, caller: Caller) -> dict[str, Any]:
        return fields_schema(self.target(caller), is_new=True)

    def validate(self, call: Call) -> Draft:
        return draft_new(self.target(call.caller), call.args)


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

    def validate(self, call: Call) -> Draft:
        changed = dict(call.args)
        key = {"id": changed.pop("id")} if "id" in changed else {}
        row_id = super().validate(Call(call.caller, call.name, key)).id
        return draft_change(self.target(call.caller), row_id, changed)


class DeleteTool(WriteTool):
    verb = "delete"
    action = _("Delete {record}")
    arguments = GetArguments

    def describe(self, caller: Caller) -> str:
        return f"Delete one {self.manifest.model._meta.verbose_name}, and all that depends on it."

    def validate(self, call: Call) -> Deletion:
        return plan_deletion(self.target(call.caller), super().validate(call).id)

    def preview(self, call: Call, arguments: Deletion) -> Preview:
        target, obj = arguments.target, arguments.obj
        title, fields = self.title(label_of(target.table, obj)), cards.deleted_fields(target, obj)
        return Preview(title, fields, arguments.effects, True, arguments.fingerprint)

    def run(self, call: Call, arguments: Deletion) -> Applied:
        target, obj = arguments.target, arguments.obj
        pk, label, old = obj.pk, label_of(target.table, obj), target.values(obj)
        self.manifest.delete(call.caller, obj)
        add_to_admin_history(target, self.verb, pk, label)
        return Applied({"deleted": True, "id": pk}, changes_between(target, old, {}))


def _row(call: Call, target: Target, obj: Any) -> dict[str, Any]:
    rows = target.in_scope(obj)
    try:
        return read(call, target.table, rows)[0]
    except ToolError as error:
        if error.code != "result_too_large":
            raise
        # That a row is too large to show is no reason to undo its change.
        return read(call, target.table, rows, [column.name for column in target.table.key])[0]
