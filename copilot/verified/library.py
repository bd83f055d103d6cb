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
from mcp_tools.metrics.selection import GroupSelection
from mcp_tools.policy.footprints import footprint
from mcp_tools.policy.rights import Rights
from mcp_tools.sql.query import compile_sql
from mcp_tools.tables.overview import names_nothing_hidden
from mcp_tools.tables.table import Table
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
            tables = _tables_of(rights, entry, recorded)
            named = _names_in(entry.source)
            for table in tables or ():
                trace |= {table, *(c for c in table.columns.values() if _is_named(c.name, named))}
    except (Refusal, ValidationError):
        return None
    if tables is None:
        return None
    shown = {Read("tool", entry.source.tool), *recorded}
    shown |= {read._replace(kind="column") for read in recorded if read.kind == "value"}
    return footprint(rights, trace, shown)


def verified_starters(caller: Caller) -> Iterator[str]:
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


def _tables_of(rights: Rights, entry: Entry, recorded: set[Read]) -> list[Table] | None:
    """Those that compiling it finds. One that would not run gives None, or raises."""
    caller, source = rights.caller, entry.source
    if source.sql:
        is_about_theirs = isinstance(entry, Stored) or caller.access.table(entry.model)
        return _tables_of_sql(rights, source, source.sql) if is_about_theirs else None
    if caller.access.find(source.tool).risk != "read":
        return None
    if source.query is not None:
        return GroupSelection(plan_of(caller, source)).plan.joins.tables
    # Other tools cannot be tried without running, so what it read for its verifier must do.
    named = _names_in(source)
    needed = (read for read in recorded if not read.field or _is_named(read.field, named))
    return [] if rights.allow(needed) else None


def _tables_of_sql(rights: Rights, source: Source, sql: str) -> list[Table] | None:
    # Unlike `access.find`, this does not ask for the feature of written SQL.
    if not (rights.allow([Read("tool", source.tool)]) and (tables := rights.caller.access.tables)):
        return None
    args = Binding(rights.caller, source).args
    params = {name.removeprefix(":"): value for name, value in (args.get("params") or {}).items()}
    compile_sql(tables, sql, params, allow_repeats=bool(args.get("allow_repeats")))
    words = set(re.findall(r"\w+", sql.lower()))
    named = [table for name, table in tables.items() if name.lower() in words]
    # SQLite takes a quoted name that it does not know for text, so a hidden column would compile.
    quoted = " ".join(re.findall('"[^"]*"', sql))
    return named if all(names_nothing_hidden(quoted, table, tables) for table in named) else None


def _names_in(source: Source) -> set[str]:
    """Its words, with each part of a path such as `customer__name` as one."""
    return set(re.findall(r"[^\W_]+(?:_[^\W_]+)*", (source.sql or dumps(source.args)).lower()))


def _is_named(column: str, names: set[str]) -> bool:
    return not names.isdisjoint({column.lower(), f"{column.lower()}_id"})
