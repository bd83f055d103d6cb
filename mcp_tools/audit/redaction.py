"""The log's readers may see less than the caller does, so it keeps written values masked."""

import re
from typing import Any

from mcp_tools.tables.masks import EMAIL, MASK
from mcp_tools.tables.secrets import is_secret_name
from mcp_tools.tables.table import Table
from mcp_tools.tools.base import Call, ModelTool
from mcp_tools.tools.steps import Write, Writes


def masked(value: Any) -> str | None:
    """What a query shows of this value in a masked column."""
    if value is None or value == "":
        return value  # type: ignore[no-any-return]
    if isinstance(value, str) and re.fullmatch(EMAIL, value):
        return f"{value.partition('@')[0]}@{MASK}"
    return MASK


def masked_for_anyone(table: Table) -> set[str]:
    declared = table.manifest.masked if table.manifest else ()
    return {*declared, *(name for name, column in table.columns.items() if column.is_masked)}


def redacted_arguments(call: Call) -> Any:
    if isinstance(call, Writes) and len(call.writes) > 1 and "writes" in call.args:
        return [{"tool": write.tool, "args": _redacted(call, write)} for write in call.writes]
    return _redacted(call, Write(call.name, call.args))


def _redacted(call: Call, write: Write) -> Any:
    if not isinstance(write.args, dict):
        return write.args
    access = call.caller.access
    tool = access.named(write.tool) if access.is_loaded else None
    hidden = set(tool.masked if tool else ())
    if isinstance(tool, ModelTool) and tool.risk != "read":
        hidden |= masked_for_anyone(tool.table(call.caller))
    shown = {name: masked(value) if name in hidden else value for name, value in write.args.items()}
    return shown | {name: MASK for name in shown if is_secret_name(name)}
