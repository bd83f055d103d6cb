"""What a call read: the tables and columns in its queries, and what its result or card shows."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Model

from mcp_tools.encoding import dumps
from mcp_tools.policy.rights import Rights, models_by_table
from mcp_tools.tables.columns import Column
from mcp_tools.tables.masks import MASK
from mcp_tools.tables.table import Table, db_name_of
from mcp_tools.tools.base import ModelTool, Tool
from mcp_tools.tracing import Read

SCHEMA_TOOLS = ("db_schema", "find_models", "find_tools")


def footprint(rights: Rights, trace: set[object], shown: Iterable[Read]) -> set[Read]:
    """All that a call has just read, from its trace and from what it showed."""
    reads = set(shown)
    columns = {each for each in trace if isinstance(each, Column)}
    for table in (each for each in trace if isinstance(each, Table)):
        name = table.db_name
        reads |= {Read("table", name), Read("record", name)}
        for column in columns.intersection(table.columns.values()):
            reads.add(Read("column" if column.is_masked else "value", name, column.name))
    for read in [read for read in reads if read.kind == "key_value"]:
        reads.add(read._replace(kind="key"))
    # What the caller's rights do not give even now cannot be taken away with them.
    return {read for read in reads if rights.allow([read])}


def reads_of_result(rights: Rights, tool: Tool, result: Any) -> Iterator[Read]:
    """What a result tells of itself, which covers the tools that read through no `Table`."""
    # A model's write shows its table, and a feature's, such as a memory, none of the site's data.
    if tool.risk == "read" or not (isinstance(tool, ModelTool) or tool.feature):
        yield Read("tool", tool.name)
    if tool.name in SCHEMA_TOOLS:
        yield from _described(rights, result)
    elif isinstance(tool, ModelTool):
        yield from reads_of_records(rights, tool.manifest.model, _records(tool, result))
    elif tool.has_masked_keys:
        clear = {key for key, value in _pairs(result) if key.isidentifier() and is_unmasked(value)}
        yield from (Read("key_value", tool.name, key) for key in clear)


def reads_of_listing(rights: Rights, listing: dict[str, Any]) -> Iterator[Read]:
    """What a search for tools shows: the names of some, and the fields of others."""
    described = {spec["name"]: set(re.findall(r"\w+", dumps(spec))) for spec in listing["tools"]}
    for name in [*described, *listing["others"]]:
        tool = rights.caller.access.named(name)
        yield Read("tool", tool.name if tool else name)
        if isinstance(tool, ModelTool) and name in described:
            model = tool.manifest.model
            for column in described[name] & tool.table(rights.caller).columns.keys():
                yield Read("column", db_name_of(model), column)


def reads_of_card(rights: Rights, card: dict[str, Any]) -> Iterator[Read]:
    for item in card.get("items") or [card]:
        tool = rights.caller.access.named(item.get("tool", card["tool"]))
        if tool is None:
            yield Read("tool", item.get("tool", card["tool"]))
            continue
        # A new value is the user's own. The stored ones are the old values, or a deleted row's.
        side = "v" if getattr(tool, "verb", "") == "delete" else "before"
        fields = [field for field in item.get("fields", ()) if field["k"] != "id"]
        stored = {field["k"]: field[side] for field in fields if side in field}
        if stored or tool.has_masked_keys or isinstance(tool, ModelTool):
            yield from reads_of_result(rights, tool, {"row": stored})


def reads_of_records(
    rights: Rights, model: type[Model], records: Iterable[dict[str, Any]]
) -> set[Read]:
    name, columns = db_name_of(model), set(column_names(rights, model).values())
    reads = {Read("record", name)}
    for record in records:
        for key in record.keys() & columns:
            reads.add(Read("value" if is_unmasked(record[key]) else "column", name, key))
    return reads


def column_names(rights: Rights, model: type[Model]) -> dict[str, str]:
    """Each column that the model could show, whether it does now or not, by its name in SQL."""
    fields = {str(field.column).lower(): field.name for field in model._meta.concrete_fields}
    manifests = {tool.manifest for tool in rights.tools_on(model)}
    return fields | {name.lower(): name for each in manifests for name in each.annotations}


def is_unmasked(value: Any) -> bool:
    """Whether it is more than a mask would show."""
    return value not in (None, "") and not (isinstance(value, str) and value.endswith(MASK))


def _records(tool: ModelTool, result: Any) -> list[dict[str, Any]]:
    match tool.verb, result:
        case "get", dict():
            return [result]
        case "list", {"rows": list(rows)}:
            return rows
    # A write gives the row that it made, and a card of many writes gives one for each.
    return [value for key, value in _pairs(result) if key == "row" and isinstance(value, dict)]


def _described(rights: Rights, schema: dict[str, Any]) -> Iterator[Read]:
    for entry in schema.get("tables", ()):
        yield Read("table", entry["name"])
        model = models_by_table().get(entry["name"])
        names = column_names(rights, model) if model and rights.tools_on(model) else {}
        for column in entry.get("columns", ()):
            if name := names.get(column["name"].lower()):
                yield Read("column", entry["name"], name)
    # The rest of either tool's result names tables and columns in running text.
    words = set(re.findall(r"\w+", dumps({**schema, "tables": None})))
    for name, table in rights.caller.access.tables.items():
        if name in words or table.model._meta.model_name in words:
            yield Read("table", name)
            yield from (Read("column", name, column) for column in words & table.columns.keys())


def _pairs(value: Any) -> Iterator[tuple[str, Any]]:
    """Each key with its value, at any depth."""
    if isinstance(value, dict):
        yield from value.items()
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _pairs(item)
