"""What is known while one query is compiled."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.functional import cached_property

from mcp_tools import conf
from mcp_tools.errors import ToolError
from mcp_tools.files import FileTable, FileTables
from mcp_tools.sql import errors
from mcp_tools.sql.compiler.values import Source
from mcp_tools.tables.stored_values import Compared
from mcp_tools.tables.table import Table

# Brackets the number of a slot. No name can hold it, and text is never written into the SQL.
MARK = "\0"
MAX_COMPILED_NODES = 50_000  # with every alias, list and CTE written out at each use
MAX_STATEMENT_CHARS = 10_000_000  # with its scopes and values
# The database holds all the texts of one row at once. Past this many, they share the room.
FULL_SIZE_TEXTS = 128
FEW_FILE_ROWS = 100  # for which a planner's wrong guess costs little


@dataclass
class Context:
    tables: dict[str, Table]
    params: dict[str, Any]
    database: str
    vendor: str
    allows_repeats: bool = False
    files: FileTables = field(default_factory=dict)
    file_sources: list[Source] = field(default_factory=list)  # each use of one of them
    # On SQLite, each one's temporary table, and under None a table of one row.
    temporary_tables: dict[FileTable | None, str] = field(default_factory=dict)
    # What the marks in the text stand for: a source, extra columns, a value to bind, or a function
    # that gives the value once the whole query is known.
    slots: list[Any] = field(default_factory=list)
    # Whether something that can raise an error might be tried on a row before its scope is.
    needs_fence: bool = False
    may_fail_late: bool = False  # the same, but only on rows that have passed every filter
    # Expressions that read no row and can raise an error. They are tried before the query runs.
    trials: dict[str, None] = field(default_factory=dict)
    # Errors that the query raises by their number, if its rows give cause.
    alarms: list[ToolError] = field(default_factory=list)
    compared: list[Compared] = field(default_factory=list)  # with constant text
    texts: int = 0  # how many the query builds or selects
    nodes: int = 0
    _bound_chars: int = 0
    _marks: dict[tuple[type, Any], str] = field(default_factory=dict)
    _aliases: set[str] = field(default_factory=set)

    @property
    def is_sqlite(self) -> bool:
        return self.vendor == "sqlite"

    @cached_property
    def zone(self) -> tzinfo:
        """Without `USE_TZ` the stored times have no zone, and are taken to be the site's."""
        return (
            timezone.get_current_timezone() if settings.USE_TZ else timezone.get_default_timezone()
        )

    @cached_property
    def now(self) -> datetime:
        return datetime.now(self.zone).replace(tzinfo=None)

    @cached_property
    def _max_value_bytes(self) -> int:
        return conf.SQL_MAX_VALUE_BYTES.get()

    @property
    def has_many_texts(self) -> bool:
        return self.texts > FULL_SIZE_TEXTS

    @property
    def reads_long_file(self) -> bool:
        return any(each.file and each.file.row_count > FEW_FILE_ROWS for each in self.file_sources)

    def longest_text(self) -> int:
        return self._max_value_bytes * FULL_SIZE_TEXTS // max(self.texts, FULL_SIZE_TEXTS)

    def count_nodes(self, count: int = 1) -> None:
        self.nodes += count
        if self.nodes > MAX_COMPILED_NODES:
            raise errors.too_complex()

    def pick(self, sqlite: str, postgresql: str) -> str:
        return sqlite if self.is_sqlite else postgresql

    def alarm_in(self, message: str) -> ToolError | None:
        """The error that the query raised, if that is what the database's message is about."""
        found = re.search(rf"{errors.ALARM}(\d{{1,4}})", message)
        return self.alarms[int(found[1])] if found and int(found[1]) < len(self.alarms) else None

    def require_postgresql(self, what: str, hint: str = "") -> None:
        if self.is_sqlite:
            raise errors.not_allowed(f"On SQLite, {what}", hint)

    def mark(self, slot: Any) -> str:
        """Equal values get one mark, so that equal expressions have equal text."""
        key = (type(slot), slot)
        if key not in self._marks:
            self._marks[key] = f"{MARK}{len(self.slots)}{MARK}"
            self.slots.append(slot)
            self._bound_chars += len(slot) if isinstance(slot, str) else 0
            if self._bound_chars > MAX_STATEMENT_CHARS:
                raise errors.too_complex()
        return self._marks[key]

    def alias(self, wanted: str) -> str:
        """A name that nothing else in the query has, so that nothing is ever shadowed."""
        return quote(unique(wanted, self._aliases))

    def cte_name(self, wanted: str) -> str:
        """One with a space, or it could stand in for a real table inside the scopes' SQL."""
        return quote(f"with {unique(wanted, self._aliases)}")


def unique(wanted: str, taken: set[str]) -> str:
    # PostgreSQL cuts names at 63 bytes, and Django reads `%s` even inside quotes.
    stem = "".join(c if c.isalnum() else "_" for c in wanted.lower()).encode()[:50]
    name = base = stem.decode(errors="ignore") or "_"
    number = len(taken)
    while name in taken:
        number += 1
        name = f"{base}_{number}"
    taken.add(name)
    return name


def quote(name: str) -> str:
    return f'"{name}"'
