"""Putting each table's scope in the place of its mark.

Django's SQL is never parsed: it is spliced in as it was compiled, with its own parameters.
"""

from typing import Any

from django.conf import settings
from django.core.exceptions import EmptyResultSet
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import IntegerField, QuerySet, Value
from django.db.models.expressions import RawSQL
from django.db.models.lookups import Exact

from mcp_tools.sql import errors
from mcp_tools.sql.compiler.context import MARK, Context
from mcp_tools.sql.compiler.names import Output, Source

# A planner neither merges a sub-query that ends like this into its query, nor pushes filters in.
FENCES = {"sqlite": " LIMIT -1 OFFSET 0", "postgresql": " OFFSET 0"}
# From here on PostgreSQL may work out an aggregate before a join, so that nothing is late.
EAGER_POSTGRESQL = 190000
ANNOTATION_PLACES = 8
MAX_STATEMENT_CHARS = 10_000_000
_ROWS = '"scoped rows"'  # no alias of a query has a space


class Statement:
    """SQL in Django's style, with `%s` for each of its parameters."""

    def __init__(self, text: str, context: Context, connection: BaseDatabaseWrapper) -> None:
        self.context, self.connection = context, connection
        self.params: list[Any] = []
        self._pieces: list[str] = []
        self._compiled: dict[Any, tuple[str, Any, bool]] = {}
        self._length = 0
        self._write(text)
        self.sql = "".join(self._pieces)

    def _write(self, text: str) -> None:
        for index, piece in enumerate(text.split(MARK)):
            if index % 2 == 0:
                self._append(piece.replace("%", "%%"))
            elif isinstance(slot := self.context.slots[int(piece)], Source):
                self._write_table(slot)
            else:
                self._append("%s", [slot])
                self._length += len(str(slot))

    def _append(self, sql: str, params: Any = ()) -> None:
        self._pieces.append(sql)
        self.params += params
        self._length += len(sql)
        if self._length > MAX_STATEMENT_CHARS:
            raise errors.too_complex()

    def _write_table(self, source: Source) -> None:
        used = list(source.used.values())
        stored = {output: f"{_ROWS}.mcp_{index}" for index, output in enumerate(used)}
        shown = [f"{self._shown(o, name)} AS {o.sql_name}" for o, name in stored.items()]
        key = (source.table, tuple(used))
        if key not in self._compiled:
            self._compiled[key] = self._compile(source, used)
        sql, params, hides_rows = self._compiled[key]
        self._write(f"(SELECT {', '.join(shown) or '1 AS present'} FROM (")
        self._append(sql, params)
        self._write(f") AS {_ROWS}")
        if hides_rows and self._needs_fence():
            if tests := [f"{stored[output]} {test}" for output, test in source.narrowings]:
                self._write(f" WHERE {' AND '.join(tests)}")
            self._write(FENCES[self.context.vendor])
        self._write(")")

    def _needs_fence(self) -> bool:
        """A planner may try the query's filters on rows that the scope has yet to remove.

        That is harmless only if nothing in the query can fail, for an error would tell of them.
        """
        return (
            self.context.needs_fence
            or getattr(self.connection, "pg_version", 0) >= EAGER_POSTGRESQL
        )

    def _compile(self, source: Source, used: list[Output]) -> tuple[str, Any, bool]:
        assert source.table
        cells = {f"mcp_{i}": o.column.expression for i, o in enumerate(used) if o.column}
        cells = cells or {"mcp_0": Value(1)}
        rows = source.table.rows()
        try:
            return (
                *self._sql_of(rows, cells),
                bool(rows.query.where) or len(rows.query.alias_map) > 1,
            )
        except EmptyResultSet:
            never = Exact(RawSQL("0", (), IntegerField()), 1)
            return (*self._sql_of(source.table.model._base_manager.filter(never), cells), True)

    def _sql_of(self, rows: QuerySet[Any], cells: dict[str, Any]) -> tuple[str, Any]:
        query = rows.order_by().annotate(**cells).values(*cells).query
        sql, params = query.get_compiler(connection=self.connection).as_sql()
        return sql, params

    def _shown(self, output: Output, stored: str) -> str:
        """SQLite has no time zones and no decimals, so values are put right as they are read."""
        if not self.context.is_sqlite:
            return stored
        if output.type.kind == "datetime" and settings.USE_TZ:
            zone = self.connection.timezone_name
            if zone != str(self.context.zone):
                return f"copilot_local({stored}, {self.context.mark(zone)})"
        if output.type.kind == "decimal" and not output.type.is_exact:
            return f"round({stored}, {max(output.type.places, ANNOTATION_PLACES)})"
        return stored
