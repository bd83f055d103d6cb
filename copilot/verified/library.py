"""The verified questions that a caller could run. Nothing else of them may reach that caller.

Whether one could run is decided by compiling it against the caller's tables, which reads no rows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Model
from pydantic import ValidationError

from copilot.blocks.binding import Binding
from copilot.blocks.spec import Source, Spec
from copilot.verified.metrics import plan_of
from copilot.verified.models import VERIFIED, VerifiedQuestion
from mcp_tools import Caller
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal
from mcp_tools.policy.footprints import footprint
from mcp_tools.policy.rights import Rights
from mcp_tools.sql.query import compile_sql
from mcp_tools.sql.schema import names_nothing_hidden
from mcp_tools.tools.base import ModelTool
from mcp_tools.tracing import Read, tracing


@dataclass(frozen=True)
class Stored:
    """One that a person verified."""

    row: VerifiedQuestion

    @property
    def question(self) -> str:
        return self.row.question

    @cached_property
    def spec(self) -> Spec:
        return self.row.load()

    @property
    def source(self) -> Source:
        return self.spec.source


@dataclass(frozen=True)
class Declared:
    """One of a manifest's `examples`. Its block has whichever type suits the result."""

    question: str
    source: Source
    model: type[Model]


Entry = Stored | Declared


def entries_for(caller: Caller) -> list[Entry]:
    """The tenant's, then the manifests'. Show one only if `reads_if_runnable` allows it."""
    return [*map(Stored, VERIFIED.of(caller)), *_declared(caller)]


def can_run(caller: Caller, entry: Entry) -> bool:
    return reads_if_runnable(caller, entry) is not None


def reads_if_runnable(caller: Caller, entry: Entry) -> set[Read] | None:
    """The tables and columns that its spec tells of, or None if the caller could not run it."""
    rights = Rights(caller)
    recorded = {Read(*read) for read in entry.row.reads} if isinstance(entry, Stored) else set()
    try:
        with caller.activated(), tracing() as trace:
            if not _would_run(rights, entry, recorded):
                return None
    except (Refusal, ValidationError):
        return None
    shown = {Read("tool", entry.source.tool), *recorded}
    shown |= {read._replace(kind="column") for read in recorded if read.kind == "value"}
    return footprint(rights, trace, shown)


def starters_for(caller: Caller) -> Iterator[str]:
    marked = (Stored(row) for row in VERIFIED.of(caller) if row.is_starter)
    return (entry.question for entry in marked if can_run(caller, entry))


def verified_sql(caller: Caller) -> Iterator[str]:
    """This SQL runs for a user who may not write their own."""
    return filter(None, (entry.source.sql for entry in entries_for(caller)))


def _declared(caller: Caller) -> Iterator[Declared]:
    tools = caller.access.known.values()
    for manifest in dict.fromkeys(tool.manifest for tool in tools if isinstance(tool, ModelTool)):
        for question, sql in manifest.examples:
            yield Declared(str(question), Source.of_sql(sql), manifest.model)


def _would_run(rights: Rights, entry: Entry, recorded: set[Read]) -> bool:
    caller, source = rights.caller, entry.source
    if source.sql:
        is_about_theirs = isinstance(entry, Stored) or caller.access.table(entry.model)
        return bool(is_about_theirs) and _compiles(rights, source, source.sql)
    if caller.access.find(source.tool).risk != "read":
        return False
    if source.query is not None:
        plan_of(caller, source)
        return True
    # Other tools cannot be tried without running, so what it read for its verifier must do.
    named = set(re.findall(r"[^\W_]+(?:_[^\W_]+)*", dumps(source.args)))
    return rights.allow(
        read for read in recorded if not read.field or {read.field, f"{read.field}_id"} & named
    )


def _compiles(rights: Rights, source: Source, sql: str) -> bool:
    # Unlike `access.find`, this does not ask for the feature of written SQL.
    if not (rights.allow([Read("tool", source.tool)]) and (tables := rights.caller.access.tables)):
        return False
    args = Binding(rights.caller, source).args
    params = {name.removeprefix(":"): value for name, value in (args.get("params") or {}).items()}
    compile_sql(tables, sql, params, allow_repeats=bool(args.get("allow_repeats")))
    # SQLite takes a quoted name that it does not know for text, so a hidden column would compile.
    quoted, words = " ".join(re.findall('"[^"]*"', sql)), set(re.findall(r"\w+", sql.lower()))
    named = (table for name, table in tables.items() if name.lower() in words)
    return all(names_nothing_hidden(quoted, table, tables) for table in named)
