"""Putting each table's scope in the place of its mark.

Django's SQL is never parsed: it is spliced in as it was compiled, with its own parameters.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.core.exceptions import EmptyResultSet
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import IntegerField, QuerySet, Value
from django.db.models.expressions import RawSQL
from django.db.models.lookups import Exact

from mcp_tools.files import FileTable
from mcp_tools.internals.queries import select_sql
from mcp_tools.sql import errors, file_rows
from mcp_tools.sql.compiler.casts import capped
from mcp_tools.sql.compiler.context import MARK, MAX_STATEMENT_CHARS, Context
from mcp_tools.sql.compiler.values import ROW_NUMBER, ExtraColumns, Output, Source, Sql
from mcp_tools.sql.implied import is_implied
from mcp_tools.sql.indexes import may_sort_by_hidden
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

# A planner neither merges a sub-query that ends like this into its query, nor pushes filters in.
FENCES = {"sqlite": " LIMIT -1 OFFSET 0", "postgresql": " OFFSET 0"}
# From here on PostgreSQL may work out an aggregate before a join, so that nothing is late.
EAGER_POSTGRESQL = 190000
ANNOTATION_PLACES = 8
# Of the files' cells in one statement. PostgreSQL is sent them anew for each use of a file.
MAX_FILE_CHARS = 64_000_000
_ROWS = '"scoped rows"'  # no alias of a query has a space


@dataclass(frozen=True)
class ScopedRows:
    """Django's SQL for a table's rows. The columns are `mcp_0`, `mcp_1` and so on."""

    sql: str
    params: Any
    order: str = ""  # the columns to sort by, if the database's own order could tell something

    @property
    def hides_rows(self) -> bool:
        # By the text and not the queryset, since soft deletion adds its filter while compiling.
        return " WHERE " in self.sql or " JOIN " in self.sql


class BoundSql:
    """SQL in Django's style, with `%s` for each of its parameters."""

    def __init__(
        self, text: str, context: Context, connection: BaseDatabaseWrapper, probes: bool = True
    ) -> None:
        """With `probes`, a fenced table in a correlated sub-query is looked up for each row."""
        self.context, self.connection, self.probes = context, connection, probes
        self.params: list[Any] = []
        self.has_probes = False
        self._pieces: list[str] = []
        self._scope_of = cache(self._scope)
        self._relies_on: dict[Source, Source] = {}  # for each table that goes without its scope
        self._length = self._file_chars = 0
        self._write(text)
        self.sql = "".join(self._pieces)

    def _write(self, text: str) -> None:
        for index, piece in enumerate(text.split(MARK)):
            if index % 2 == 0:
                self._append(piece.replace("%", "%%"))
            elif isinstance(slot := self.context.slots[int(piece)], Source):
                self._write_source(slot)
            elif isinstance(slot, ExtraColumns):
                self._write(str(slot))
            else:
                self._bind(slot() if callable(slot) else slot)

    def _bind(self, value: Any) -> None:
        if len(str(value)) > self.context.longest_text():
            raise errors.value_too_large()
        self._length += len(str(value))
        self._append("%s", [value])

    def _append(self, sql: str, params: Any = ()) -> None:
        self._pieces.append(sql)
        self.params += params
        self._length += len(sql)
        if self._length > MAX_STATEMENT_CHARS:
            raise errors.too_complex()

    def _write_source(self, source: Source) -> None:
        is_probed = source.probes and (source.table or source.file)
        if not self.context.is_sqlite and (source.is_lateral or is_probed):
            self._write("LATERAL ")
        if source.is_numbered:
            self._write(f"(SELECT *, row_number() OVER () AS {ROW_NUMBER} FROM ")
        if source.table:
            self._write_table(source, source.table)
        elif source.file:
            self._write_file(source, source.file)
        else:
            self._write(source.relation.text)
        self._write(f" AS {source.alias}) AS " if source.is_numbered else " AS ")
        self._write(source.alias)

    def _write_table(self, source: Source, table: Table) -> None:
        used = tuple(source.used.values())
        columns = tuple(output.origin.column for output in used if output.origin)
        rows = self._scope_of(table, columns, source.order_shows)
        # Rows that are looked up would be numbered anew each time.
        probes = source.probes if self.probes and not source.is_numbered else []
        is_fenced = bool(rows.order) or (rows.hides_rows and self._needs_fence(used))
        # SQLite takes a scope for ten rows, and would scan them for each of a file's. It takes a
        # table without statistics for a million, so beside one of a single row it builds an index.
        one_row = self.context.temporary_tables.get(None) if source.is_searched else None
        if one_row:
            probes, is_fenced = [], True
        if rows.hides_rows and not rows.order and self._is_implied(source, is_fenced, probes):
            rows = ScopedRows(*self._sql_of(QuerySet(table.model), _cells(columns)))
        stored = {output.sql_name: f"{_ROWS}.mcp_{index}" for index, output in enumerate(used)}
        shown = [f"{self._shown(o, stored[o.sql_name])} AS {o.sql_name}" for o in used]
        self._write(f"(SELECT {', '.join(shown) or '1 AS present'} FROM (")
        self._append(rows.sql, rows.params)
        self._write(f") AS {_ROWS}{f' CROSS JOIN temp.{one_row}' if one_row else ''}")
        if is_fenced:
            self.has_probes |= bool(probes)
            copied = source.narrowings + probes
            if tests := [f"{stored[output.sql_name]} {test}" for output, test in copied]:
                self._write(f" WHERE {' AND '.join(tests)}")
            if rows.order:
                self._write(f" ORDER BY {rows.order}")
            self._write(FENCES[self.context.vendor])
        self._write(")")

    def _write_file(self, source: Source, file: FileTable) -> None:
        if self.context.is_sqlite:
            self._write(f"temp.{self.context.temporary_tables[file]}")
            return
        used = file_rows.used_columns(file, [source])
        self._file_chars += sum(file.columns[index].chars + file.row_count for index in used)
        if self._file_chars > MAX_FILE_CHARS:
            raise errors.too_complex()
        shown = [f"{self._shown(o, o.sql_name)} AS {o.sql_name}" for o in source.used.values()]
        self._write(f"(SELECT {', '.join(shown) or '1 AS present'} FROM ")
        if lookup := self._lookup_in_file(source):
            key, value = lookup
            self.has_probes = True
            rows = file_rows.by_key(file, used, key.sql_name)
            self._append("jsonb_to_recordset(CAST(%s AS jsonb)", [rows])
            columns = file_rows.definitions(file, used, is_sqlite=False)
            self._write(f" -> CAST({value} AS text)) AS {_ROWS}({columns})")
        else:
            self._append(*file_rows.as_arrays(file, used, _ROWS))
        self._write(")")

    def _lookup_in_file(self, source: Source) -> tuple[Output, Sql] | None:
        """A column, and the enclosing query's value that it must equal, also when read as text."""
        for output, far in source.ties if self.probes and not source.is_numbered else ():
            is_spelt_alike = far.kind == output.type.kind and far.kind in ("text", "integer")
            if is_spelt_alike and (output, f"= {far}") in source.probes:
                return output, far
        return None

    def _is_implied(
        self, source: Source, is_fenced: bool, probes: list[tuple[Output, str]]
    ) -> bool:
        """Whether the join to a parent leaves only visible rows, so that no scope is needed."""
        for output, far in source.ties:
            key: Any = output.origin and output.origin.column.field
            other, parent = far.source, far.output and far.output.origin
            if not (source.table and other and other.table and parent):
                continue
            if not (output.is_stored and far.is_stored) or self._leads_to(other, source):
                continue
            # Behind a fence, that holds only for rows looked up from a parent that is fenced too.
            is_looked_up = self.context.needs_fence and (output, f"= {far}") in probes
            may_skip = key.is_relation and (is_looked_up or not is_fenced)
            if may_skip and is_implied(source.table, key, parent.table, parent.column.field):
                self._relies_on[source] = other
                return True
        return False

    def _leads_to(self, start: Source, goal: Source) -> bool:
        """Tables that relied on each other in a circle would leave none with a scope."""
        while start is not goal and start in self._relies_on:
            start = self._relies_on[start]
        return start is goal

    def _needs_fence(self, used: tuple[Output, ...]) -> bool:
        """A planner may try the query's filters on rows that the scope has yet to remove.

        That is harmless only if nothing in the query can fail, for an error would tell of them.
        """
        is_eager = getattr(self.connection, "pg_version", 0) >= EAGER_POSTGRESQL
        return (
            self.context.needs_fence
            or self.context.has_many_texts
            # For a join SQLite may copy a column of every row, and fail on too long a value.
            or (self.context.is_sqlite and not all(output.is_stored for output in used))
            or (self.context.may_fail_late and is_eager)
        )

    def _scope(self, table: Table, columns: tuple[Column, ...], order_shows: bool) -> ScopedRows:
        cells = _cells(columns)
        try:
            sql, params = self._sql_of(table.rows(), cells)
        except EmptyResultSet:
            never = Exact(RawSQL("0", (), IntegerField()), 1)
            return ScopedRows(*self._sql_of(table.model._base_manager.filter(never), cells))
        only_the_key = set(columns) <= set(table.key)
        if not (order_shows and columns and may_sort_by_hidden(table, sql, only_the_key)):
            return ScopedRows(sql, params)
        with_order = [*cells, *table.neutral_order]
        order = ", ".join(f"{_ROWS}.mcp_{i}" for i in range(len(cells), len(with_order)))
        return ScopedRows(*self._sql_of(table.rows(), with_order), order)

    def _sql_of(self, rows: QuerySet[Any], cells: list[Any]) -> tuple[str, Any]:
        return select_sql(rows, cells, self.connection)

    def _shown(self, output: Output, stored: str) -> str:
        """SQLite has no time zones and no decimals, so values are put right as they are read."""
        context, kind = self.context, output.type
        if not context.is_sqlite:
            is_capped = context.has_many_texts and kind.kind == "text"
            return capped(context, stored) if is_capped else stored
        if kind.kind == "datetime" and settings.USE_TZ:
            zone = self.connection.timezone_name
            if zone != str(context.zone):
                return f"copilot_local({stored}, {context.mark(zone)})"
        if kind.kind == "decimal" and not kind.is_exact:
            return f"round({stored}, {max(kind.places, ANNOTATION_PLACES)})"
        return stored


def _cells(columns: tuple[Column, ...]) -> list[Any]:
    return [column.expression for column in columns] or [Value(1)]
