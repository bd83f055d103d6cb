"""The database as one caller sees it, described for a model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from django.apps import apps

from mcp_tools.caller import Caller
from mcp_tools.errors import ToolError
from mcp_tools.policy.columns import Column
from mcp_tools.policy.tables import Table
from mcp_tools.sql import hints
from mcp_tools.sql.compiler.sources import find_table
from mcp_tools.sql.databases import connection_for, is_supported
from mcp_tools.sql.keys import target_of
from mcp_tools.sql.query import compile_sql

MAX_CHOICES = 50


def describe_schema(caller: Caller, names: Sequence[str] = ()) -> dict[str, Any]:
    """The caller's tables, or those of them that are named, as plain JSON.

    `{dialect, tables: [{name, description?, columns: [{name, type, …}], glossary?, examples?}]}`
    """
    with caller.activated():
        tables = readable_tables(caller)
        chosen = [find_table(tables, name.strip()) or name for name in names] or tables.values()
        databases = list(dict.fromkeys(table.database for table in tables.values()))
        described = []
        for table in dict.fromkeys(chosen):
            if isinstance(table, str):
                raise hints.unknown_table(table, tables)
            described.append(_table(table, tables))
            if len(databases) > 1:
                described[-1]["database"] = table.database
        dialect = connection_for(databases[0]).vendor if databases else ""
        return {"dialect": dialect, "tables": described}


def readable_tables(caller: Caller) -> dict[str, Table]:
    tables = caller.access.tables
    return {name: table for name, table in tables.items() if is_supported(table.database)}


def _table(table: Table, tables: dict[str, Table]) -> dict[str, Any]:
    key = table.key
    return _without_blanks(
        name=table.db_name,
        description=table.description,
        columns=[_column(column, column in key, tables) for column in table.columns.values()],
        glossary=dict(_glossary(table, tables)),
        examples=list(_examples(table, tables)),
    )


def _column(column: Column, is_key: bool, tables: dict[str, Table]) -> dict[str, Any]:
    choices = column.choices[:MAX_CHOICES]
    return _without_blanks(
        name=column.db_name,
        type=column.type,
        primary_key=is_key,
        nullable=column.annotation is None and column.field.null,
        masked=column.is_masked,
        references=".".join(target_of(column, tables) or ()),
        choices={str(value): str(label) for value, label in choices},
        description=str(column.field.help_text or column.field.db_comment or ""),
    )


def _glossary(table: Table, tables: dict[str, Table]) -> Iterator[tuple[str, str]]:
    for term, meaning in table.manifest.glossary.items() if table.manifest else ():
        if _names_nothing_hidden(f"{term} {meaning}", table, tables):
            yield str(term), str(meaning)


def _names_nothing_hidden(text: str, about: Table, tables: dict[str, Table]) -> bool:
    """No hidden table, and no hidden column of this table or of one that the text names."""
    words = set(re.findall(r"\w+", text.lower()))
    named = [tables.get(_table_names()[word]) for word in words & _table_names().keys()]
    return all(each and words.isdisjoint(_hidden_columns(each)) for each in [about, *named])


@cache
def _table_names() -> dict[str, str]:
    names = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
    return {name.lower(): name for name in names}


def _hidden_columns(table: Table) -> set[str]:
    hidden = [
        field for field in table.model._meta.concrete_fields if field.name not in table.columns
    ]
    return {str(name).lower() for field in hidden for name in (field.name, field.column)}


def _examples(table: Table, tables: dict[str, Table]) -> Iterator[dict[str, str]]:
    """Those that would run for this caller, and so name nothing that is hidden from them."""
    for question, sql in table.manifest.examples if table.manifest else ():
        try:
            compile_sql(tables, sql, defaultdict(type(None)))
        except ToolError:
            continue
        if _names_nothing_hidden(" ".join(re.findall('"[^"]*"', sql)), table, tables):
            yield {"question": str(question), "sql": sql}


def _without_blanks(**entries: Any) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if value}
