"""What a turn of version 0.1.0 read. It recorded none of that, so it is inferred from its events.

The SQL is only parsed, and never compiled: that today's compiler refuses a query is no loss of a
right. Whether a column was masked at the time is told by the values that the result shows.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import sqlglot
from django.db.models import Model
from sqlglot import exp

from copilot.agent.messages import UserMessage, load_messages
from copilot.conversations.models import Turn
from mcp_tools.policy.footprints import (
    column_names,
    is_unmasked,
    reads_of_card,
    reads_of_listing,
    reads_of_records,
    reads_of_result,
)
from mcp_tools.policy.rights import Rights, models_by_table
from mcp_tools.tables.table import db_name_of
from mcp_tools.tools.base import ModelTool
from mcp_tools.tracing import Read

_PAGE_RECORD = re.compile(r"^The user is looking at one .+? \((\S+)\), .+?: (\{.*\})$", re.M)


def infer_reads(rights: Rights, turn: Turn) -> Iterator[tuple[str, Iterable[Read]]]:
    """Each tool that the turn called, with what the call read."""
    for event in json.loads(turn.events):
        match event["type"], event["data"]:
            case "tool_use_end", {"result": {"confirm": _}}:
                pass  # its card follows, as a block
            case "tool_use_end", {"ok": True, "tool": "find_tools" as tool, "result": listing}:
                yield tool, reads_of_listing(rights, listing)
            case "tool_use_end", {"ok": True, "tool": tool, "params": args, "result": result}:
                yield tool, _of_call(rights, tool, args, result)
            case "block", {"type": "confirm"} as card:
                yield card["tool"], reads_of_card(rights, card)
            case "block", block:
                for each in [block, *block.get("blocks", ()), *block.get("filters", ())]:
                    if "source" in each:
                        yield "", _of_block(rights, each)
    for message in load_messages(turn.messages):
        page = isinstance(message, UserMessage) and _PAGE_RECORD.search(message.preamble)
        if page and (model := models_by_table().get(page[1])):
            yield "", reads_of_records(rights, model, [json.loads(page[2])])


def _of_block(rights: Rights, block: dict[str, Any]) -> Iterator[Read]:
    tool, args = block["source"]["tool"], block["source"].get("args", {})
    columns, rows = block.get("columns", []), block.get("rows", [])
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    if tool == "query_db":
        return _of_call(rights, tool, args, {"columns": columns, "rows": rows})
    return _of_call(rights, tool, args, records[0] if "id" in args and rows else {"rows": records})


def _of_call(rights: Rights, name: str, args: Any, result: Any) -> Iterator[Read]:
    tool = rights.caller.access.named(name)
    if tool is None:
        # The chat's own tools and a front end's have no namespace, and read nothing themselves.
        yield from [Read("tool", name)] if "." in name else []
        return
    yield from reads_of_result(rights, tool, result)
    if name == "query_db":
        yield from _of_sql(rights, args["sql"], result)
    elif isinstance(tool, ModelTool) and tool.risk == "read":
        rows = result["rows"] if tool.verb == "list" else [result]
        order = args.get("order_by") or []
        order = order.split(",") if isinstance(order, str) else order
        paths = {*(args.get("filters") or ()), *order, *(key for row in rows for key in row)}
        for path in paths:
            yield from _of_path(rights, tool.manifest.model, path.strip(" -"), rows)


def _of_path(rights: Rights, model: Any, path: str, rows: list[dict[str, Any]]) -> Iterator[Read]:
    """What a name such as `customer__email__icontains` reads, wherever it is used."""
    parts = path.split("__")
    for index, part in enumerate(parts):
        field = _fields(model).get(part)
        following = parts[index + 1 : index + 2]
        related = field.related_model if field else None
        is_many = field and (field.many_to_many or not field.concrete)
        if related and (is_many or _fields(related).keys() & following):
            model = related
            yield Read("table", db_name_of(model))
        elif part in column_names(rights, model).values():
            key = "__".join(parts[: index + 1])
            shown = [row[key] for row in rows if key in row]
            was_masked = following == ["isnull"] or (shown and not any(map(is_unmasked, shown)))
            yield Read("column" if was_masked else "value", db_name_of(model), part)
            return


def _fields(model: Any) -> dict[str, Any]:
    return {field.name: field for field in model._meta.get_fields()}


def _of_sql(rights: Rights, sql: str, result: dict[str, Any]) -> Iterator[Read]:
    stored = {name.lower(): model for name, model in models_by_table().items()}
    try:
        query = sqlglot.parse_one(sql.replace("`", '"'), dialect="postgres")
    except sqlglot.errors.SqlglotError:
        # Then every word may be a table's or a column's name.
        words = re.findall(r"\w+", sql)
        query = exp.Tuple(expressions=[*map(exp.table_, words), *map(exp.column, words)])
    made_up = {cte.alias.lower() for cte in query.find_all(exp.CTE)}
    by_alias: dict[str, list[type[Model]]] = {}
    for table in query.find_all(exp.Table):
        is_cte = table.name.lower() in made_up and not table.find_ancestor(exp.CTE)
        if not is_cte and (model := stored.get(table.name.lower())):
            by_alias.setdefault(table.alias_or_name.lower(), []).append(model)
            yield Read("table", db_name_of(model))
    everywhere = [model for models in by_alias.values() for model in models]
    for qualifier, name, was_masked in _columns_in(query, result):
        reads = [
            Read("column" if was_masked else "value", db_name_of(model), field)
            for model in by_alias.get(qualifier, everywhere)
            if rights.tools_on(model) and (field := column_names(rights, model).get(name))
        ]
        # A name that two tables share was one table's, and not that of a field which was hidden.
        visible = [read for read in reads if rights.allow([read._replace(kind="column")])]
        yield from visible or reads


def _columns_in(query: exp.Expr, result: dict[str, Any]) -> Iterator[tuple[str, str, bool]]:
    """The qualifier and name of each column in the query, and whether it was masked."""
    is_masked = {
        name.lower(): not any(is_unmasked(row[index]) for row in result["rows"])
        for index, name in enumerate(result["columns"])
    }
    renamed = {
        alias.this.name.lower(): alias.alias.lower()
        for alias in query.find_all(exp.Alias)
        if isinstance(alias.this, exp.Column)
    }
    aliases = {alias.alias.lower() for alias in query.find_all(exp.Alias)}
    for column in query.find_all(exp.Column):
        name = column.name.lower()
        is_an_alias = name in aliases and not column.table
        if is_an_alias and not _is_behind_its_alias(column):
            continue
        # A mask keeps nulls, so it changes neither a count nor a test for null.
        only_nullness = isinstance(column.parent, exp.Count | exp.Is)
        was_masked = is_masked.get(renamed.get(name, name), False)
        yield column.table.lower(), name, only_nullness or was_masked
    if any(not isinstance(star.parent, exp.Count) for star in query.find_all(exp.Star)):
        yield from (("", name, masked) for name, masked in is_masked.items() if name not in aliases)


def _is_behind_its_alias(column: exp.Column) -> bool:
    """Whether the column has its own alias's name, as in `SUM(total) AS total`."""
    alias = column.find_ancestor(exp.Alias)
    return alias is not None and alias.alias.lower() == column.name.lower()
