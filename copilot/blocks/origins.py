"""Which of the caller's columns a result's columns are: for types, headings, choices and links."""

from contextlib import suppress
from typing import Any

import sqlglot
from django.utils.text import capfirst
from sqlglot import exp

from copilot.blocks.data import Data, tabulate
from copilot.blocks.mapping import is_period
from copilot.blocks.spec import Source
from copilot.pages.links import record_urls
from mcp_tools import Caller
from mcp_tools.errors import ToolError
from mcp_tools.policy.columns import Column
from mcp_tools.policy.tables import Table
from mcp_tools.reads.paths import resolve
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
    elif source.sql:
        selected = _selected(caller, source.sql)
        if len(selected) == len(data.columns):
            found = zip(data.columns, data.types, selected, strict=True)
            data.origins = {name: c for name, kind, c in found if c and c.type == kind}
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
                hint["links"] = _links(caller, column, data.cells(name))
                hint["isOwnKey"] = bool(hint["links"] and column.field.primary_key)
        if hint := {key: value for key, value in hint.items() if value}:
            hints[name] = hint
    return hints


def _links(caller: Caller, column: Column, keys: list[Any]) -> dict[str, str]:
    field: Any = column.field
    if not (keys and column.is_plain):
        return {}
    if field.primary_key:
        return record_urls(caller, field.model, keys)
    if field.is_relation and field.target_field.primary_key:
        return record_urls(caller, field.related_model, keys)
    return {}


def _selected(caller: Caller, sql: str) -> list[Column | None]:
    """For each output of a plain SELECT, the table's column that it repeats, if it does."""
    try:
        query = sqlglot.parse_one(sql)
    except sqlglot.errors.SqlglotError:
        return []
    if not isinstance(query, exp.Select):
        return []
    readable = {name.lower(): table for name, table in caller.access.tables.items()}
    for cte in query.ctes:
        readable.pop(cte.alias.lower(), None)
    tables = {
        named.alias_or_name.lower(): readable[named.name.lower()]
        for named in query.find_all(exp.Table)
        if isinstance(named.parent, exp.From | exp.Join)
        and named.parent.parent is query
        and named.name.lower() in readable
    }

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
