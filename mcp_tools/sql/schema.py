"""The database as one caller sees it, described for a model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from mcp_tools.caller import Caller
from mcp_tools.errors import ToolError
from mcp_tools.sql.compiler import hints
from mcp_tools.sql.compiler.sources import find_table
from mcp_tools.sql.databases import connection_for, is_supported
from mcp_tools.sql.keys import target_of
from mcp_tools.sql.query import compile_sql
from mcp_tools.tables.columns import Column
from mcp_tools.tables.overview import glossary_of, names_nothing_hidden
from mcp_tools.tables.stored_values import Sample
from mcp_tools.tables.table import Table

MAX_CHOICES = 50
NO_SAMPLE = Sample({}, is_whole=False)


def describe_schema(caller: Caller, names: Sequence[str] = ()) -> dict[str, Any]:
    """The caller's tables, or those of them that are named, as plain JSON. It reads no rows.

    `{dialect, tables: [{name, description?, columns: [{name, type, …}], glossary?, examples?}]}`
    """
    with caller.activated():
        tables = readable_tables(caller)
        chosen = named_tables(tables, names) or tables.values()
        described = [describe_table(caller, table, tables) for table in chosen]
        return {"dialect": dialect_of(tables), "tables": described}


def readable_tables(caller: Caller) -> dict[str, Table]:
    tables = caller.access.tables
    return {name: table for name, table in tables.items() if is_supported(table.database)}


def named_tables(tables: dict[str, Table], names: Sequence[str]) -> list[Table]:
    found = []
    for name in names:
        if not (table := find_table(tables, name.strip())):
            raise hints.unknown_table(name, tables)
        found.append(table)
    return list(dict.fromkeys(found))


def dialect_of(tables: dict[str, Table]) -> str:
    return next((connection_for(table.database).vendor for table in tables.values()), "")


def describe_table(
    caller: Caller, table: Table, tables: dict[str, Table], sample: Sample = NO_SAMPLE
) -> dict[str, Any]:
    key, database = table.key, table.database
    return _without_blanks(
        name=table.db_name,
        description=table.description,
        columns=[
            _column(column, column in key, tables) | _values(column, sample)
            for column in table.columns.values()
        ],
        glossary=glossary_of(table, tables),
        examples=[e for e in _examples(table, tables) if not caller.hides_example(e["question"])],
        database=any(other.database != database for other in tables.values()) and database,
    )


def _column(column: Column, is_key: bool, tables: dict[str, Table]) -> dict[str, Any]:
    choices = (column.element or column).choices
    is_stored = column.annotation is None  # An annotation's field describes some other column.
    return _without_blanks(
        name=column.db_name,
        type=f"{column.element.type}[]" if column.element else column.type,
        primary_key=is_key,
        nullable=is_stored and column.field.null,
        masked=column.is_masked,
        converted=column.is_converted,
        unit=column.unit,
        currency_column=column.currency and column.currency.db_name,
        references=".".join(target_of(column, tables) or ()),
        choices={str(value): str(label) for value, label in choices[:MAX_CHOICES]},
        more_choices=len(choices[MAX_CHOICES:]),
        description=is_stored and str(column.field.help_text or column.field.db_comment or ""),
    )


def _values(column: Column, sample: Sample) -> dict[str, list[str]]:
    """Beside choices, they are worth saying only where the rows have strayed from those."""
    values = sample.values.get(column, [])
    if set(values) <= {"", *(value for value, _label in column.choices[:MAX_CHOICES])}:
        return {}
    return {"values" if sample.is_whole else "values_include": values}


def _examples(table: Table, tables: dict[str, Table]) -> Iterator[dict[str, str]]:
    """Those that would run for this caller, and so name nothing that is hidden from them."""
    for question, sql in table.manifest.examples if table.manifest else ():
        try:
            compile_sql(tables, sql, defaultdict(type(None)))
        except ToolError:
            continue
        if names_nothing_hidden(" ".join(re.findall('"[^"]*"', sql)), table, tables):
            yield {"question": str(question), "sql": sql}


def _without_blanks(**entries: Any) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if value}
