"""What `db_schema` answers: as much as a model can take at once, and the way to the rest.

The tables that a manifest describes come first, and then those with amounts, dates and many
relations. A column with choices lists its stored values only if some row holds another value, and a
table that takes over a second to read lists none.
"""

from collections.abc import Sequence
from typing import Any

from mcp_tools.caller import Caller
from mcp_tools.encoding import dumps_plain
from mcp_tools.files import FileTable
from mcp_tools.sql.files import files_of
from mcp_tools.sql.schema import describe_table, dialect_of, named_tables, readable_tables
from mcp_tools.tables.overview import by_relevance, glossary_of, search_tables
from mcp_tools.tables.stored_values import few_values
from mcp_tools.tables.table import Table

# With its notes, a page stays under the 16,384 characters at which the chat cuts a result.
PAGE_CHARS = 15_000
LISTING_CHARS = 9_000  # of these, for the tables that are only named
MAX_MATCHES_DESCRIBED = 5


def schema_page(caller: Caller, names: Sequence[str], search: str, offset: int) -> dict[str, Any]:
    """Attached files are described if they are asked for, and otherwise named."""
    files = files_of(caller)
    asked = [files[key] for name in names if (key := name.strip().lower()) in files]
    names = [name for name in names if name.strip().lower() not in files]
    page = {} if asked and not (names or search) else _page(caller, names, search, offset)
    if asked:
        return {"attached_files": list(map(_describe_file, asked)), **page}
    return {"attached_files": list(files), **page} if files else page


def _describe_file(file: FileTable) -> dict[str, Any]:
    columns = [{"name": column.name, "type": column.kind} for column in file.columns]
    return {"name": file.name, "columns": columns, "rows": file.row_count}


def _page(caller: Caller, names: Sequence[str], search: str, offset: int) -> dict[str, Any]:
    """Every table on a page is named with its glossary, and the first are described in full."""
    tables = readable_tables(caller)
    matches = search_tables(tables, search) if search.strip() else []
    named = named_tables(tables, names)
    chosen = list(dict.fromkeys(named + matches)) or by_relevance(tables.values())
    listed, room = _listing(chosen[offset:], tables)

    described: list[dict[str, Any]] = []
    for table in list(listed)[: len(named) + MAX_MATCHES_DESCRIBED if matches else None]:
        room += _size(table.db_name, listed[table])
        description = describe_table(caller, table, tables, few_values(table))
        if _size(description) > room:
            if described:
                break
            description = _outline(description)
        room -= _size(description)
        described.append(description)
        del listed[table]

    if not (named or matches or listed):
        described.sort(key=lambda description: description["name"])
    page: dict[str, Any] = {"dialect": dialect_of(tables), "tables": described}
    notes = ["No table matches those words."] if search.strip() and not matches else []
    if listed:
        page["other_tables"] = [table.db_name for table in listed]
        page["glossary"] = {table.db_name: terms for table, terms in listed.items() if terms}
        notes.append("For the columns of other_tables, call again with `tables` or `search`.")
    if (end := offset + len(described) + len(listed)) < len(chosen):
        page["next_offset"] = end
        notes.append(f"There are {len(chosen) - end} more tables. Use `search`, or `offset`.")
    return page | {"notes": notes} if notes else page


def _listing(
    chosen: list[Table], tables: dict[str, Table]
) -> tuple[dict[Table, dict[str, str]], int]:
    """The first tables with their glossaries, and the room that they leave on the page."""
    listed: dict[Table, dict[str, str]] = {}
    taken = 0
    for table in chosen:
        glossary = glossary_of(table, tables)
        if listed and taken + _size(table.db_name, glossary) > LISTING_CHARS:
            break
        listed[table] = glossary
        taken += _size(table.db_name, glossary)
    return listed, PAGE_CHARS - taken


def _outline(description: dict[str, Any]) -> dict[str, Any]:
    """A table that is too wide for a page keeps every column, and says what it has lost."""
    lengthy = ("description", "values", "values_include", "choices", "more_choices", "nullable")
    columns = [
        {key: value for key, value in column.items() if key not in lengthy}
        for column in description["columns"]
    ]
    return description | {"columns": columns, "left_out": "choices, values, nulls and help texts"}


def _size(value: Any, glossary: dict[str, str] | None = None) -> int:
    """A listed table's name is written a second time if it has a glossary."""
    return len(dumps_plain(value)) + 1 + (len(dumps_plain({value: glossary})) if glossary else 0)
