"""What the caller's tables tell of a result's columns: their types, formats and records."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.db import connection
from django.utils.translation import gettext as _
from sqlglot import exp

from copilot.blocks.answers import describe_answer
from copilot.blocks.data import Data, tabulate
from copilot.blocks.formats import Format, Kind, amounts_of, field_name, format_of
from copilot.blocks.lineage import Lineage, outputs_of
from copilot.blocks.readings import reading_of_records
from copilot.blocks.spec import Source
from mcp_tools import Caller
from mcp_tools.errors import ToolError
from mcp_tools.metrics.arguments import Question
from mcp_tools.reads.paths import Path, resolve
from mcp_tools.sql.parsing import parse
from mcp_tools.tables import scales
from mcp_tools.tables.table import Table
from mcp_tools.tools.base import ModelTool


def table_behind(caller: Caller, source: Source) -> Table | None:
    tool = caller.access.named(source.tool)
    is_permitted = tool and caller.access.denial_reason(tool) is None
    return tool.table(caller) if is_permitted and isinstance(tool, ModelTool) else None


def data_of(
    caller: Caller, source: Source, result: Any, narrowed: Sequence[dict[str, Any]] = ()
) -> Data:
    """`narrowed` has the filters that a dashboard put on the source's table."""
    table = table_behind(caller, source)
    # A record may have fields named `rows` or `results`.
    is_record = table and "id" in source.args
    data = tabulate([result] if is_record else result)
    if table:
        _describe_records(caller, table, source, data)
        data.reading = reading_of_records(caller.access, table, source.args, narrowed)
    elif source.sql:
        _describe_sql(caller.access.tables, source, result, data)
    elif source.query:
        describe_answer(caller.access, Question.model_validate(source.query), result, data)
    elif tool := caller.access.named(source.tool):
        data.reading = str(tool.label or tool.name)
    if not is_record and isinstance(result, dict) and isinstance(result.get("notes"), list):
        data.notes += [note for note in result["notes"] if isinstance(note, str)]
    for name, format in data.formats.items():
        if format.lacks_currency:
            message = _("The result does not say which currency “%(name)s” is in.")
            data.notes.append(message % {"name": format.heading or name})
    return data


def _path(caller: Caller, table: Table, name: str) -> Path | None:
    with suppress(ToolError):
        path = resolve(caller.access, table, name)
        return None if path.rest else path
    return None


def _describe_records(caller: Caller, table: Table, source: Source, data: Data) -> None:
    if not data.rows:
        fields = source.args.get("fields") or table.columns
        names = fields.split(",") if isinstance(fields, str) else fields
        data.columns = [name.strip() for name in names]
        data.types = ["text"] * len(data.columns)
    for index, name in enumerate(data.columns):
        path = _path(caller, table, name)
        if not (path and (column := path.column)):
            continue
        data.origins[name], data.types[index] = column, column.type
        format = format_of(path.hops[-1][1].target if path.hops else table, column, name)
        if column.currency:
            beside = "__".join([*(hop for hop, _relation in path.hops), column.currency.name])
            format = replace(format, currency_column=data.named(beside) or "")
        data.formats[name] = format
    data.own_keys = [name for name in data.columns if _is_key_of(table, name)]


def _describe_sql(tables: dict[str, Table], source: Source, result: Any, data: Data) -> None:
    query = parse(source.sql or "", "sqlite" if connection.vendor == "sqlite" else "postgresql")
    data.reading = _("Written SQL")
    limit = query.args.get("limit")
    most = limit and limit.find(exp.Literal)
    is_short = most and most.is_int and len(data.rows) < int(most.name)
    data.is_limited = bool(query.args.get("offset") or (limit and not is_short))
    outputs = [lineage for _name, lineage in outputs_of(query, tables)]
    if len(outputs) == len(data.columns):
        for name, lineage in zip(data.columns, outputs, strict=True):
            _describe_output(query, name, lineage, data)
    for money in result.get("currencies", ()):
        name, beside = data.columns[money["column"]], money.get("from")
        data.formats[name] = replace(
            data.format_of(name),
            kind="money",
            unit=money.get("code", ""),
            currency_column="" if beside is None else data.columns[beside],
        )


def _describe_output(query: exp.Expr, name: str, lineage: Lineage, data: Data) -> None:
    origin = lineage.origin
    if origin and lineage.shows == "value" and origin.column.type == data.type_of(name):
        data.origins[name] = origin.column
        format = format_of(origin.table, origin.column, name)
        # Only the plainest query is sure to give its own rows' keys. The others' are checked.
        is_plain = not query.find(exp.Join, exp.With, exp.Subquery)
        if is_plain and _is_key_of(origin.table, origin.column.name):
            data.own_keys.append(name)
    else:
        format = _computed(lineage)
    data.formats[name] = replace(format, adds=lineage.adds)


def _computed(lineage: Lineage) -> Format:
    origin = lineage.origin
    if lineage.bucket:
        field = field_name(origin.table, origin.column) if origin else ""
        return Format(bucket=lineage.bucket, field=field)
    if origin and lineage.shows != "period":
        format = amounts_of(origin.column)
        return replace(format, places=lineage.places, is_masked=origin.column.is_masked)
    kind: Kind = "" if lineage.kind == "constant" else lineage.kind
    return Format(kind=kind, places=lineage.places, ratio_of=scales.whole_of(lineage.scale))


def _is_key_of(table: Table, name: str) -> bool:
    return [(column.name, column.field.model) for column in table.key] == [(name, table.model)]
