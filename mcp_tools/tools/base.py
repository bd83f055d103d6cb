from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, Literal, TypeVar

from django.core.exceptions import ValidationError as InvalidRecord
from django.utils.functional import cached_property
from django.utils.translation import ngettext
from pydantic import BaseModel, ConfigDict, ValidationError

from mcp_tools import conf
from mcp_tools.caller import Caller
from mcp_tools.errors import Refusal, ToolError, describe_invalid
from mcp_tools.features import Feature
from mcp_tools.runtime.time_limit import TimeLimit
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tables.table import Table
from mcp_tools.tools.preview import Preview, preview_arguments
from mcp_tools.tools.schemas import schema_of
from mcp_tools.tools.spool import Spool

Risk = Literal["read", "low", "confirm"]
MAX_NAME_LENGTH = 64
T = TypeVar("T")


@dataclass
class WriteProgress:
    """How far the writes of a card have come. Their thread counts, and any other may look."""

    done: int = 0
    total: int = 0


@dataclass
class Call:
    """One request to run one tool, with the limits that it runs under."""

    caller: Caller
    name: str
    args: Any
    origin: str = ""  # opaque here: the entrance's own name for where the call came from
    call_id: str = ""  # the model's, if one asked for it
    max_rows: int = field(default_factory=conf.MAX_ROWS.get)
    max_bytes: int = field(default_factory=conf.MAX_RESULT_BYTES.get)
    wants_every_row: bool = False  # an export: max_rows alone limits a list
    spool: Spool | None = None  # where a list or SQL puts all but the last rows of its result
    # For a list or SQL: a table's name in the database, and filters that its rows must also meet.
    conditions: Sequence[tuple[str, dict[str, Any]]] = ()
    time_limit: TimeLimit = field(default_factory=TimeLimit)
    started_at: float = field(default_factory=time.monotonic)
    # The rest is for a write that is on a card.
    is_approved: bool = False
    must_change: bool = False  # one that would leave its row as it is gets the error `unchanged`
    undo: dict[str, Any] | None = None  # what the write that this one undoes has left for it
    locked: Any = None  # what `fingerprint_each` has loaded, for `run_each` in the same transaction
    progress: WriteProgress = field(default_factory=WriteProgress)

    @property
    def elapsed_ms(self) -> int:
        return round((time.monotonic() - self.started_at) * 1000)


class WriteRefused(Exception):
    """A refusal of one among the writes of a card."""

    def __init__(self, call: Call, refusal: Refusal) -> None:
        self.call, self.refusal = call, refusal


def blamed_on(call: Call, write: Callable[..., T], *args: Any) -> T:
    try:
        return write(*args)
    except Refusal as refusal:
        raise WriteRefused(call, refusal) from refusal
    except InvalidRecord as error:  # from a model's `save` or a signal's receiver
        invalid = ToolError(" ".join(error.messages), "invalid_arguments")
        raise WriteRefused(call, invalid) from error


def attempt(function: Callable[..., T], *args: Any) -> T | Refusal:
    try:
        return function(*args)
    except Refusal as refusal:
        return refusal


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", protected_namespaces=())


class Tool:
    name: str  # canonical: `namespace.verb_model`
    description: str = ""  # for the model
    label: Any = ""  # for people, while it runs
    risk: Risk = "confirm"
    feature: Feature | None = None  # what its caller needs besides the floor
    arguments: type[BaseModel] = Arguments
    # Tools of one lane share its threads. One that waits on an outside service names its own.
    lane: str = "tools"
    has_masked_keys = False  # it masks its results itself, by key, and not through a `Table`

    @property
    def masked(self) -> Collection[str]:
        """The arguments that the audit log masks, besides a table's masks and secrets."""
        return ()

    def result_keys(self, caller: Caller) -> Collection[str]:
        """The keys of a record that it gives this caller, if it `has_masked_keys`."""
        return ()

    def masked_keys(self, caller: Caller) -> Collection[str]:
        return ()

    @property
    def namespace(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def owner(self) -> str:
        """Where a developer finds it."""
        return f"{type(self).__module__}.{type(self).__qualname__}"

    @cached_property
    def wire_name(self) -> str:
        return wire_name(self.name)

    def denial_reason(self, caller: Caller) -> str | None:
        """The floor: why the caller may not use this tool, or None if they may."""
        raise NotImplementedError

    def is_entitled(self, caller: Caller) -> bool:
        """Whether the floor is met, even if the tool cannot be used just now."""
        return self.denial_reason(caller) is None

    def describe(self, caller: Caller) -> str:
        return self.description

    def input_schema(self, caller: Caller) -> dict[str, Any]:
        return schema_of(self.arguments)

    def validate(self, call: Call) -> Any:
        """Return what `run` gets as its arguments, or raise `ToolError`."""
        return self.parse(call.args)

    def parse(self, args: Any) -> Any:
        try:
            return self.arguments.model_validate(args)
        except ValidationError as error:
            valid = ", ".join(self.arguments.model_fields) or "none"
            message = f"{describe_invalid(error)}. The arguments are: {valid}."
            raise ToolError(message, "invalid_arguments") from None

    def preview(self, call: Call, arguments: Any) -> Preview:
        """What a gated call would do, for its card. It changes nothing."""
        return preview_arguments(self.label or self.name, self.input_schema(call.caller), call.args)

    def fingerprint(self, call: Call, arguments: Any) -> str:
        """The preview's, asked again on approval. Override it where that can be had for less."""
        return self.preview(call, arguments).fingerprint

    def writes_to(self, caller: Caller) -> str | None:
        """The database whose rollback undoes all that this tool does, or None if there is none."""
        return None

    def run(self, call: Call, arguments: Any) -> Any:
        raise NotImplementedError

    # A write is always asked through these three, so that a tool can share work between calls.

    def preview_each(self, calls: Sequence[Call]) -> list[Preview | Refusal]:
        return [attempt(lambda one: self.preview(one, self.validate(one)), call) for call in calls]

    def fingerprint_each(self, calls: Sequence[Call]) -> list[str | Refusal]:
        return [attempt(lambda one: self.fingerprint(one, self.validate(one)), c) for c in calls]

    def run_each(self, calls: Sequence[Call]) -> list[Any]:
        """Stops at the first refusal, which it raises as `WriteRefused`."""
        results = []
        for call in calls:
            results.append(blamed_on(call, lambda one: self.run(one, self.validate(one)), call))
            call.progress.done += 1
        return results

    def title(self, name: str, count: int = 1) -> str:
        """Of a card with this many of its writes, or with one to the record of this name."""
        return many_changes(count)


class ModelTool(Tool):
    """One verb on one model."""

    verb: ClassVar[str]

    def __init__(self, manifest: ModelTools) -> None:
        self.manifest = manifest
        self.name = f"{manifest.namespace}.{self.verb}_{manifest.model._meta.model_name}"

    @property
    def owner(self) -> str:
        return f"{type(self.manifest).__module__}.{type(self.manifest).__qualname__}"

    def denial_reason(self, caller: Caller) -> str | None:
        if self.manifest.has_permission(caller, self.verb):
            return None
        permission = self.manifest.permission_for(self.verb)
        if caller.has_perm(permission):
            return f"refused by {self.owner}.has_permission()"
        return f"needs the permission {permission}"

    def table(self, caller: Caller) -> Table:
        return caller.access.view(self.manifest)


def many_changes(count: int) -> str:
    return ngettext("Make %(count)d change", "Make %(count)d changes", count) % {"count": count}


_PLAIN_PART = re.compile(r"[a-zA-Z0-9-]+(_[a-zA-Z0-9-]+)*")


@cache
def wire_name(name: str) -> str:
    """The spelling that providers accept. A hash keeps it distinct where it had to be altered."""
    parts = name.split(".")
    spelt = "__".join(parts)
    if len(spelt) <= MAX_NAME_LENGTH and all(map(_PLAIN_PART.fullmatch, parts)):
        return spelt
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{re.sub(r'[^a-zA-Z0-9_-]', '_', spelt)[: MAX_NAME_LENGTH - 9]}_{digest}"
