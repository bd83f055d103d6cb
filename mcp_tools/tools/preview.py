"""How a tool says what a write would do, and what it did."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hmac import HMAC
from typing import Any

from django.conf import settings
from django.db.models import Model
from django.forms.utils import pretty_name
from django.utils.crypto import salted_hmac

from mcp_tools.encoding import to_json

ABSENT: Any = object()  # a new row has no "before", which is not the same as null

# Stored cards hold fingerprints that were made with this salt.
_SALT = "mcp_tools.approvals.preview"
_encode = json.JSONEncoder(sort_keys=True, default=str).encode
# An argument that says which record is meant. Editing it would approve some other write.
_TARGET = re.compile(r"(^|_)(id|pk|uuid)s?$|[a-z]I[dD]s?$")
# A card's type for the JSON types or formats that an argument may have. A `Decimal` has two.
_TYPES = {
    ("boolean",): "boolean",
    ("integer",): "integer",
    ("number",): "float",
    ("integer", "number"): "float",
    ("number", "string"): "decimal",
    ("integer", "number", "string"): "decimal",
    ("date",): "date",
    ("date-time",): "datetime",
    ("date", "date-time"): "datetime",
    ("duration",): "duration",
}


@dataclass(frozen=True)
class CardField:
    k: str  # if it is editable, the argument that an edit replaces
    v: Any
    label: Any = ""
    type: str = "text"
    before: Any = ABSENT
    choices: Sequence[tuple[Any, Any]] = ()
    editable: bool = False
    currency_field: str = ""  # for an amount, the `k` of the card's field that holds its currency
    is_masked: bool = False

    def as_json(self) -> dict[str, Any]:
        shown = {"k": self.k, "v": to_json(self.v), "label": str(self.label or pretty_name(self.k))}
        shown |= {"type": self.type, "editable": self.editable}
        if self.before is not ABSENT:
            shown["before"] = to_json(self.before)
        if self.is_masked:
            shown["isMasked"] = True
        if self.currency_field:
            shown["currencyField"] = self.currency_field
        if self.choices:
            shown["choices"] = [
                {"value": to_json(value), "label": to_json(label)} for value, label in self.choices
            ]
        return shown


@dataclass(frozen=True)
class Preview:
    title: Any
    fields: Sequence[CardField] = ()
    effects: Sequence[Any] = ()  # sentences: what else will happen
    danger: bool = False
    # If it differs on approval, the card is stale. It must not depend on what can be edited.
    fingerprint: str = ""
    # None if it has no Undo but the user can take it back elsewhere, as its `effects` then say.
    is_undoable: bool | None = False
    # What a table of many rows needs besides: `name`, `action`, `amounts` and `cascades`.
    row: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Applied:
    """What `Tool.run` may return, to have old and new values audited."""

    result: Any
    changes: dict[str, Any]
    stored: dict[str, Any] = field(default_factory=dict)  # the card's fields, as they were saved
    undo: dict[str, Any] | None = None


def fingerprint_of(*parts: Any) -> str:
    """A keyed hash of model instances, with every stored field, and of JSON values."""
    digest = _keyed_hash(settings.SECRET_KEY).copy()
    digest.update(_encode([_state(part) for part in parts]).encode())
    return digest.hexdigest()


@lru_cache(maxsize=1)
def _keyed_hash(secret: str) -> HMAC:
    return salted_hmac(_SALT, "", secret, algorithm="sha256")


def preview_arguments(title: Any, schema: dict[str, Any], args: dict[str, Any]) -> Preview:
    """The card of a tool that says nothing of itself: each argument, with the defaults."""
    described = {
        name: _resolved(entry, schema) for name, entry in schema.get("properties", {}).items()
    }
    defaults = {name: entry["default"] for name, entry in described.items() if "default" in entry}
    values = defaults | args
    fields = [
        CardField(
            name,
            values[name],
            type=_type_of(described.get(name, {}), values[name]),
            choices=[(choice, str(choice)) for choice in described.get(name, {}).get("enum", ())],
            editable=name in described and not _TARGET.search(name),
        )
        for name in described | values
        if name in values
    ]
    return Preview(title, fields)


def _state(part: Any) -> Any:
    if not isinstance(part, Model):
        return part
    stored = [field.value_to_string(part) for field in part._meta.concrete_fields]
    return [part._meta.label, stored]


def _resolved(entry: Any, schema: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        return {}
    target = schema.get("$defs", {}).get(str(entry.get("$ref")).rpartition("/")[2], {})
    return {**target, **entry}


def _type_of(entry: dict[str, Any], value: Any) -> str:
    if isinstance(value, dict | list):
        return "json"
    kinds = set[str]()
    for option in entry.get("anyOf", [entry]):
        kind = option.get("format") if (option.get("format"),) in _TYPES else option.get("type")
        kinds.update(kind if isinstance(kind, list) else [kind or "null"])
    # With no declared type, a number that is edited must at least stay a number.
    otherwise = "float" if type(value) in (int, float) and kinds == {"null"} else "text"
    return _TYPES.get(tuple(sorted(kinds - {"null"})), otherwise)
