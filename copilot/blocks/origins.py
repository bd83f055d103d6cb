"""Which of the caller's columns a result's columns are: for types, headings, choices and links."""

from contextlib import suppress
from typing import Any

from django.utils.text import capfirst
from sqlglot import exp

from copilot.blocks.data import Data, tabulate
from copilot.blocks.mapping import is_period
from copilot.blocks.spec import Source
from copilot.pages.links import record_urls, urls_of_visible
from mcp_tools import Caller
from mcp_tools.errors import ToolError
from mcp_tools.policy.columns import Column
from mcp_tools.policy.tables import Table
from mcp_tools.reads.paths import resolve
from mcp_tools.sql.compiler.sources import find_table
from mcp_tools.sql.parsing import parse
from mcp_tools.tools.base import ModelTool


def table_behind(caller: Caller, source: Source) -> Table | None:
    tool = caller.access.named(source.tool)
    is_permitted = tool and caller.access.objection(tool) is None
    return tool.table(caller) if is_permitted and isinstance(tool, ModelTool) else None


def column_at(caller: Caller, table: Table, name: str) -> Column | None:
    with suppress(ToolError):
        path = resolve(caller.access, table, name)
        return None if path.rest else path.column
    return None


def data_of(caller: Caller, source: Source, result: Any) -> Data:
    table = table_behind(caller, source)
    # A record may have fields named `rows` or `results`.
    is_record = table and "id" in source.args
    data = tabulate([result] if is_record else result)
    if table:
        if not data.rows:
            fields = source.args.get("fields") or table.columns
            names = fields.split(",") if isinstance(fields, str) else fields
            data.columns = [name.strip() for name in names]
            data.types = ["text"] * len(data.columns)
        for index, name in enumerate(data.columns):
            if column := column_at(caller, table, name):
                data.origins[name], data.types[index] = column, column.type
        data.own_keys = [name for name in data.columns if _is_key_of(table, name)]
    elif source.sql and isinstance(query := parse(source.sql), exp.Select):
        tables = _tables_of(caller, query)
        selected = _selected(query, tables)
        if len(selected) == len(data.columns):
            found = zip(data.columns, data.types, selected, strict=True)
            data.origins = {name: c for name, kind, c in found if c and c.type == kind}
        # A join can put any value under a key's name, with USING.
        if tables and not query.args.get("joins"):
            [only] = tables.values()
            data.own_keys = [n for n, c in data.origins.items() if _is_key_of(only, c.name)]
    return data


def hints_for(caller: Caller, data: Data, with_links: bool) -> dict[str, dict[str, Any]]:
    """By column, what helps the browser to show it as the application would."""
    hints = {}
    for name in data.columns:
        hint: dict[str, Any] = {"isKey": data.is_key(name), "isPeriod": is_period(data, name)}
        if column := data.origins.get(name):
            if column.is_plain and name in (column.name, column.db_name):
                hint["heading"] = capfirst(str(column.field.verbose_name))
            if column.choices:
                present = set(map(str, data.cells(name)))
                labels = {str(value): str(label) for value, label in column.choices}
                hint["labels"] = {value: labels[value] for value in labels if value in present}
            if with_links:
                hint["links"] = _links(caller, data, name)
                hint["isOwnKey"] = bool(hint["links"] and column.field.primary_key)
        if hint := {key: value for key, value in hint.items() if value}:
            hints[name] = hint
    return hints


def _is_key_of(table: Table, name: str) -> bool:
    return [(column.name, column.field.model) for column in table.key] == [(name, table.model)]


def _links(caller: Caller, data: Data, name: str) -> dict[str, str]:
    column, keys = data.origins[name], data.cells(name)
    field: Any = column.field
    if not (keys and column.is_plain):
        return {}
    if name in data.own_keys:
        return urls_of_visible(caller, field.model, map(field.to_python, set(keys) - {None}))
    if field.primary_key:
        return record_urls(caller, field.model, keys)
    if field.is_relation and field.target_field.primary_key:
        return record_urls(caller, field.related_model, keys)
    return {}


def _tables_of(caller: Caller, query: exp.Select) -> dict[str, Table]:
    """By alias, those that the outermost SELECT reads under their own columns' names."""
    clauses = [query.args.get("from_"), *(query.args.get("joins") or ())]
    shadowed = {cte.alias.lower() for cte in query.ctes}
    tables = {}
    for named in (clause.this for clause in clauses if clause):
        is_plain = isinstance(named, exp.Table) and not named.alias_column_names
        is_stored = is_plain and named.name.lower() not in shadowed
        if is_stored and (table := find_table(caller.access.tables, named.name)):
            tables[named.alias_or_name.lower()] = table
    return tables


def _selected(query: exp.Select, tables: dict[str, Table]) -> list[Column | None]:
    """For each output, the table's column that it repeats, if it does."""

    def columns_of(reference: exp.Column | None) -> list[Column]:
        alias = reference.table.lower() if reference else ""
        meant = [table for name, table in tables.items() if alias in ("", name)]
        return [column for table in meant for column in table.columns.values()]

    selected: list[Column | None] = []
    for output in query.selects:
        value = output.unalias()
        if output.is_star:
            # Across a join, which columns a star gives depends on more than the tables.
            if query.args.get("joins"):
                return []
            selected += columns_of(None)
        elif isinstance(value, exp.Column):
            same = [c for c in columns_of(value) if c.db_name.lower() == value.name.lower()]
            selected.append(same[0] if len(same) == 1 else None)
        else:
            selected.append(None)
    return selected
