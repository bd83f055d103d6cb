"""The one way in which a spec becomes a block: in a chat, as a favourite or as a widget."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from copilot.attachments.files import tables_for
from copilot.blocks.adding import why_not_added
from copilot.blocks.binding import Binding
from copilot.blocks.data import Data
from copilot.blocks.filters import Selection
from copilot.blocks.fitting import alternatives, fitting_type
from copilot.blocks.hints import hints_for
from copilot.blocks.mapping import complete
from copilot.blocks.origins import data_of
from copilot.blocks.reach import Narrowed, narrow
from copilot.blocks.shared import caller_for_sql
from copilot.blocks.spec import Map, Source, Spec
from mcp_tools import Caller
from mcp_tools.audit import log
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.execution.run import call_tool
from mcp_tools.runtime import in_database
from mcp_tools.tools.base import Call

Block = dict[str, Any]

_SHOWS_RECORDS = ("table", "list", "detail", "timeline")


@dataclass(frozen=True)
class SourceResult:
    """What a source gave, and how it was run."""

    data: Data
    narrowed: Narrowed

    @property
    def args(self) -> dict[str, Any]:
        """The arguments as they ran: parameters are bound, and a query has its filters."""
        return self.narrowed.args


async def run_spec(
    caller: Caller, spec: Spec, selections: Sequence[Selection] = (), **options: Any
) -> Block:
    """Run the spec as this caller. Whatever goes wrong is a `Refusal` that they may read.

    `options` are those of `call_tool`, such as `origin`.
    """
    result, narrowed = await _call(caller, spec.source, selections, options)
    if spec.source.args.get("compare") and not narrowed.args.get("compare"):
        spec = spec.model_copy(update={"map": _without_earlier_period(spec.map)})
    return await in_database(block_of, caller, spec, result, narrowed)


async def read(
    caller: Caller, source: Source, selections: Sequence[Selection] = (), **options: Any
) -> SourceResult:
    """`options` are those of `call_tool`."""
    result, narrowed = await _call(caller, source, selections, options)
    return await in_database(_reading_of, caller, source, result, narrowed)


async def result_of(caller: Caller, source: Source, **options: Any) -> Any:
    """The tool's own result."""
    return (await _call(caller, source, (), options))[0]


def block_of(caller: Caller, spec: Spec, result: Any, narrowed: Narrowed | None = None) -> Block:
    """A block for a result that is already at hand."""
    with caller.activated():
        return _fill(caller, spec, _reading_of(caller, spec.source, result, narrowed))


def fitting_block(caller: Caller, source: Source, result: Any, title: str = "") -> Block:
    """Make a block of the type that suits the result."""
    with caller.activated():
        reading = _reading_of(caller, source, result)
        spec = Spec(type=fitting_type(reading.data), title=title[:200], source=source)
        return _fill(caller, spec, reading)


def new_id() -> str:
    return f"block-{secrets.token_hex(6)}"


async def _call(
    caller: Caller, source: Source, selections: Sequence[Selection], options: dict[str, Any]
) -> tuple[Any, Narrowed]:
    if source.sql:
        caller = await in_database(caller_for_sql, caller, source.sql)
        # A block can be run again outside its turn, where nothing says which conversation it is of.
        caller.get_files = caller.get_files or partial(tables_for, caller)
    binding = Binding(caller, source, selections)
    narrowed = Narrowed(binding.args, dict.fromkeys(binding.used, ""))
    # SQL only reads, so with no filter to place it needs no check here.
    if binding.unused or not source.sql:
        await in_database(_prepare, caller, source, binding.unused, narrowed, options)
    outcome = await call_tool(
        caller, source.tool, narrowed.args, conditions=narrowed.conditions, **options
    )
    if not outcome.ok:
        code = outcome.result["error"]
        raise Refusal(code, outcome.result["message"], 403 if code == "not_permitted" else 400)
    return outcome.result, narrowed


def _reading_of(
    caller: Caller, source: Source, result: Any, narrowed: Narrowed | None = None
) -> SourceResult:
    narrowed = narrowed or Narrowed(Binding(caller, source).args)
    with caller.activated():
        filters = [each for _table, each in narrowed.conditions]
        data = data_of(caller, Source(tool=source.tool, args=narrowed.args), result, filters)
    return SourceResult(data, narrowed)


def _fill(caller: Caller, spec: Spec, reading: SourceResult) -> Block:
    data = reading.data
    mapping = complete(spec.type, spec.map, data)
    is_stacked = bool(spec.style.stacked)
    # Written SQL is drawn as bars side by side, so that a saved widget still shows its figures.
    not_added = why_not_added(spec.type, is_stacked, mapping, data)
    if not_added and spec.source.query:
        advice = _("Use bars side by side or a table, or `other` for what a limit leaves out.")
        error = ToolError(f"{not_added} {advice}", "invalid_mapping")
        error.plain_message = f"{not_added} " + _("Use bars side by side or a table.")
        raise error
    extras = {
        "total": data.total,
        "reading": data.reading,
        "metrics": data.metrics,
        "ran": reading.args if reading.args != spec.source.args else None,
        "keys": data.keys,
        "totals": data.totals,
        "notes": data.notes,
        "notAdded": not_added,
        "isDrilled": "drill" in (spec.source.query or {}),
        "hints": hints_for(caller, data, mapping, spec.style, spec.type in _SHOWS_RECORDS),
        "alternatives": alternatives(spec.type, mapping, data, is_stacked),
        **reading.narrowed.as_json(),
    }
    return {
        "id": new_id(),
        **spec.as_json(),
        "map": mapping,
        "columns": data.columns,
        "types": data.types,
        "rows": data.rows,
        "truncated": data.truncated,
        **{name: value for name, value in extras.items() if value},
    }


def _without_earlier_period(map: Map) -> Map:
    """A filter has left the query nothing to compare with, so those columns are not there."""
    if not isinstance(map.value, list):
        return map
    value = [name for name in map.value if not name.endswith(":previous")]
    return map.model_copy(update={"value": value or None})


def _check_source(caller: Caller, source: Source) -> None:
    """Refuse a source that the caller may not use, or that does more than read."""
    with caller.activated():
        try:
            tool = caller.access.find(source.tool)
        except Refusal as refusal:
            refusal.status = 403
            raise
        if tool.risk != "read":
            message = _("A block's source must be a tool that only reads. “%(name)s” is not one.")
            raise Refusal("invalid_source", message % {"name": tool.name})


def _prepare(
    caller: Caller,
    source: Source,
    selections: Sequence[Selection],
    narrowed: Narrowed,
    options: dict[str, Any],
) -> None:
    try:
        _check_source(caller, source)
    except Refusal as refusal:
        log.record(Call(caller, source.tool, source.args, **options), refusal)
        raise
    if selections:
        with caller.activated():
            narrow(caller.access, source, selections, narrowed)
