"""A write is tried on the viewset's serializer for its card, and run by the viewset itself."""

from dataclasses import dataclass
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mcp_tools.caller import Caller
from mcp_tools.derived.viewsets.base import ViewSetTool, refusals_explained, serializer_of
from mcp_tools.derived.viewsets.inputs import (
    card_field,
    currencies_of,
    field_schema,
    with_currencies,
    writable_fields,
)
from mcp_tools.derived.viewsets.masks import require_seen, with_masks, without_masks
from mcp_tools.derived.viewsets.reads import KeyArguments
from mcp_tools.derived.viewsets.records import add_to_history, locked_row, name_of, seen_fields
from mcp_tools.derived.viewsets.related import cascade_of, require_visible_keys
from mcp_tools.encoding import to_json
from mcp_tools.errors import ToolError, suggest
from mcp_tools.tools.base import Call
from mcp_tools.tools.preview import ABSENT, Applied, CardField, Preview, fingerprint_of
from mcp_tools.tools.schemas import schema_of


@dataclass
class ViewSetWrite:
    key: Any
    data: dict[str, Any]
    row: Any  # None for a new one, and where the viewset has no `get_object`
    before: dict[str, Any]
    fields: dict[str, Any] | None  # None where there is no serializer to ask
    state: Any  # for the fingerprint


class ViewSetWriteTool(ViewSetTool):
    def input_schema(self, caller: Caller) -> dict[str, Any]:
        schema = schema_of(KeyArguments) if self.endpoint.is_detail else {}
        fields = self.fields_of(self.endpoint.admitted_view(caller))
        described = {name: field_schema(field) for name, field in (fields or {}).items()}
        needed = [name for name, field in (fields or {}).items() if field.required]
        return {
            "type": "object",
            "properties": described | schema.get("properties", {}),
            "required": schema.get("required", needed),
            "additionalProperties": fields is None,
        }

    def try_out(self, view: Any) -> None:
        self.fields_of(view)

    def fields_of(self, view: Any, row: Any = None) -> dict[str, Any] | None:
        serializer = serializer_of(view, row)
        return None if serializer is None else writable_fields(serializer)

    def validate(self, call: Call) -> ViewSetWrite:
        data = dict(call.args)
        key = data.pop("id", None) if self.endpoint.is_detail else None
        if self.endpoint.is_detail and type(key) not in (int, str):
            raise ToolError(gettext("The argument “id” is required."), "invalid_arguments")
        with refusals_explained():
            view = self.endpoint.admitted_view(call.caller, key, data)
            row = None if key is None else locked_row(view)
            reader = None if row is None else self.row_serializer(view, row)
            masks = self.endpoint.masks(call.caller)
            stored = (
                self.endpoint.without_secrets(call.caller, to_json(reader.data)) if reader else {}
            )
            before = with_masks(stored, masks)
            state, data = seen_fields(row, reader), without_masks(data, before, masks)
            fields = self.fields_of(view, row)
            if fields is not None:
                _require_writable(data, fields)
                data = with_currencies(data, fields, row)
            require_seen(data, stored, fields, row, self.endpoint.protected(call.caller))
            if fields:
                serializer = self.serializer_for(view, row, data)
                serializer.is_valid(raise_exception=True)
                require_visible_keys(call.caller, serializer)
            return ViewSetWrite(key, data, row, before, fields, state)

    def serializer_for(self, view: Any, row: Any, data: dict[str, Any]) -> Any:
        return view.get_serializer(row, data=data, partial=row is not None)

    def row_serializer(self, view: Any, row: Any) -> Any:
        return serializer_of(view, row)

    def preview(self, call: Call, write: ViewSetWrite) -> Preview:
        lines = [] if write.key is None else [CardField("id", write.key, "ID")]
        old = {
            f"{amount}_currency": getattr(write.row, currency.name, ABSENT)
            for amount, currency in currencies_of(write.fields or {}).items()
        }
        for name, value in write.data.items():
            before = (old | write.before).get(name, ABSENT)
            if write.fields:
                lines.append(card_field(name, write.fields[name], value, before))
            else:
                lines.append(CardField(name, value, before=before))
        title = capfirst(str(self.label))
        if name := name_of(write.before or write.data, write.key):
            title += f" “{name}”"
        return Preview(title, lines, fingerprint=fingerprint_of(write.state))

    def send(self, call: Call, write: ViewSetWrite) -> Any:
        return self.endpoint.call(call.caller, write.key, write.data)

    def changes(self, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
        old, new = with_masks([before, after], self.masked)
        return {
            name: {"old": old.get(name), "new": new[name]}
            for name in after
            if after[name] != before.get(name)
        }


class ViewSetCreateTool(ViewSetWriteTool):
    wording = _("Add {record}")

    def describe(self, caller: Caller) -> str:
        return f"Create a {self.noun}."

    def run(self, call: Call, write: ViewSetWrite) -> Applied:
        row = self.send(call, write)
        shown = row if isinstance(row, dict) else {}
        key = shown.get(getattr(self.endpoint.viewset, "lookup_field", "pk"), shown.get("id"))
        add_to_history(call, self, shown.get("id", shown.get("pk")), shown)
        return Applied({"created": True, "id": key, "row": row}, self.changes({}, shown))


class ViewSetUpdateTool(ViewSetWriteTool):
    wording = _("Change {record}")

    def describe(self, caller: Caller) -> str:
        return f"Change a {self.noun}. Give its id and only the fields that change."

    def run(self, call: Call, write: ViewSetWrite) -> Applied:
        row = self.send(call, write)
        changes = self.changes(write.before, row if isinstance(row, dict) else write.data)
        add_to_history(call, self, getattr(write.row, "pk", None), write.before, changes)
        return Applied({"updated": True, "id": write.key, "row": row}, changes)


class ViewSetDeleteTool(ViewSetWriteTool):
    wording = _("Delete {record}")

    def describe(self, caller: Caller) -> str:
        return f"Delete a {self.noun}."

    def fields_of(self, view: Any, row: Any = None) -> dict[str, Any]:
        return {}

    def preview(self, call: Call, write: ViewSetWrite) -> Preview:
        card, cascade = super().preview(call, write), cascade_of(call.caller, write.row)
        fingerprint = fingerprint_of(write.state, cascade.shown)
        return Preview(card.title, card.fields, cascade.effects, True, fingerprint)

    def run(self, call: Call, write: ViewSetWrite) -> Applied:
        self.send(call, write)
        changes = self.changes(write.before, dict.fromkeys(write.before))
        add_to_history(call, self, getattr(write.row, "pk", None), write.before)
        return Applied({"deleted": True, "id": write.key}, changes)


def _require_writable(data: dict[str, Any], fields: dict[str, Any]) -> None:
    """DRF would drop such a value in silence, after the card had promised it."""
    for name in data.keys() - fields.keys():
        message = gettext("“%(name)s” cannot be set. The fields are: %(valid)s.")
        message %= {"name": name[:100], "valid": ", ".join(fields) or "-"}
        raise ToolError(message + suggest(name, fields), "unknown_field")
