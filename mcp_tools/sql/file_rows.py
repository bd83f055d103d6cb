"""How a file's cells reach each database: as bound values, under names that are made up here."""

import json
import re
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mcp_tools.files import Cell, FileTable
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.files import sql_name
from mcp_tools.sql.compiler.values import Source

MAX_INDEXES = 8  # for each file
# An index is built before the query's limits hold, so only on what can neither fail nor grow.
_INDEXABLE = re.compile(r'(?:(?:lower|upper|trim|CAST)\(){0,3}"column \d+"(?:(?: AS text)?\)){0,3}')
# Each kind's column type on SQLite and on PostgreSQL.
_TYPES = {
    "text": ("TEXT", "text"),
    "integer": ("INTEGER", "bigint"),
    "decimal": ("REAL", "numeric"),
    "boolean": ("INTEGER", "boolean"),
    "date": ("TEXT", "date"),
    "datetime": ("TEXT", "timestamptz"),
}


def used_columns(file: FileTable, sources: Sequence[Source]) -> list[int]:
    """A query that only counts the rows still needs one column."""
    used = {name for source in sources for name in source.used}
    return [index for index in range(len(file.columns)) if sql_name(index) in used] or [0]


def as_arrays(file: FileTable, used: list[int], alias: str) -> tuple[str, list[Any]]:
    """For PostgreSQL, whose planner takes the number of rows from the arrays."""
    arrays = ", ".join(f"CAST(%s AS {_TYPES[file.columns[at].kind][1]}[])" for at in used)
    names = ", ".join(map(sql_name, used))
    return f"unnest({arrays}) AS {alias}({names})", [list(file.load()[at]) for at in used]


def by_key(file: FileTable, used: list[int], key: str) -> str:
    """The rows as a JSON object, in which PostgreSQL finds those of one key without a scan."""
    names, groups = list(map(sql_name, used)), defaultdict[str, list[dict[str, Cell]]](list)
    position, fields = names.index(key), [name.strip('"') for name in names]
    for row in zip(*(file.load()[at] for at in used), strict=True):
        if row[position] is not None:
            groups[row[position]].append(dict(zip(fields, row, strict=True)))
    return json.dumps(groups, ensure_ascii=False)


def definitions(file: FileTable, used: list[int], is_sqlite: bool) -> str:
    return ", ".join(
        f"{sql_name(at)} {_TYPES[file.columns[at].kind][not is_sqlite]}" for at in used
    )


@contextmanager
def temporary_tables(database: sqlite3.Connection, context: Context, drops: bool) -> Iterator[None]:
    """For SQLite, which joins quickly only through an index.

    The schema `temp` belongs to this connection alone. It is no part of the site's database, and
    writing to it takes no lock there.
    """
    sources = defaultdict[FileTable, list[Source]](list)
    for source in context.file_sources:
        assert source.file
        sources[source.file].append(source)

    def new_name(file: FileTable | None) -> str:
        return context.temporary_tables.setdefault(file, f'"file {secrets.token_hex(8)}"')

    try:
        for file, uses in sources.items():
            _load(database, new_name(file), file, uses)
        if context.reads_long_file:
            database.execute(f"CREATE TEMP TABLE {new_name(None)} AS SELECT 1")
        yield
    finally:
        for name in context.temporary_tables.values() if drops else ():
            database.execute(f"DROP TABLE IF EXISTS temp.{name}")


def _load(database: sqlite3.Connection, name: str, file: FileTable, uses: list[Source]) -> None:
    used = used_columns(file, uses)
    rows = zip(*(file.load()[at] for at in used), strict=True)
    database.execute(f"CREATE TEMP TABLE {name} ({definitions(file, used, is_sqlite=True)})")
    database.execute("SAVEPOINT copilot_file")  # or each row would be a transaction
    try:
        database.executemany(f"INSERT INTO temp.{name} VALUES ({', '.join('?' * len(used))})", rows)
    finally:
        database.execute("RELEASE copilot_file")
    keys = {key.replace(use.key_of(""), ""): None for use in uses for key in use.equated}
    for number, key in enumerate(list(filter(_INDEXABLE.fullmatch, keys))[:MAX_INDEXES]):
        database.execute(f'CREATE INDEX temp.{name[:-1]} {number}" ON {name} ({key})')
