"""What a `query_metrics` result tells of itself, in the terms that every block uses."""

from contextlib import suppress
from typing import Any

from copilot.blocks.data import Data
from copilot.blocks.formats import Format, Kind, amounts_of
from mcp_tools.errors import ToolError
from mcp_tools.metrics.arguments import OTHER, Measure, Question
from mcp_tools.metrics.catalog import find_model
from mcp_tools.policy.access import Access
from mcp_tools.reads.paths import resolve
from mcp_tools.tables.table import Table


def describe_answer(access: Access, question: Question, result: Any, data: Data) -> None:
    table = find_model(access, question.model)
    named = {each.name: each for each in question.measures if isinstance(each, Measure)}
    for name, given in result["formats"].items():
        asked = given.get("previous_of", name)
        kind = _kind(access, table, named.get(asked, asked)) if given["role"] == "measure" else ""
        data.formats[name] = _format(given, kind)
        if given["kind"] == "relation":
            with suppress(ToolError):
                data.models[name] = find_model(access, given["model"]).model
    data.keys, data.totals = result["keys"], result["totals"]
    data.reading, data.metrics = result["reading"], result["metrics"]
    # The group `other` holds what a limit leaves out, but not what `having` does.
    is_made_whole = OTHER in data.keys and not question.having
    data.is_limited = result["partial"] and not is_made_whole


def _format(given: dict[str, Any], kind: Kind) -> Format:
    currency = given.get("currency", "")
    return Format(
        heading=given["label"],
        kind="percent" if given["kind"] == "percent" else kind,
        unit=currency or given.get("unit", ""),
        currency_column=given.get("currency_column") or "",
        places=given.get("places"),
        bucket=given.get("bucket", ""),
        choices=given.get("choices", {}),
        field=given.get("field", ""),
        role=given["role"],
        ratio_of=given.get("ratio_of"),
        adds=given.get("additive", True),
        previous_of=given.get("previous_of", ""),
    )


def _kind(access: Access, table: Table, measure: str | Measure) -> Kind:
    """Tell whether a spec's unit can apply to a figure that has no unit of its own."""
    if isinstance(measure, Measure):
        if "/" in (measure.formula or measure.of or ""):
            return "quotient"
        measure = measure.measure or ""
    name, _separator, aggregate = measure.rpartition("__")
    if aggregate in ("count", "distinct"):
        return "count"
    with suppress(ToolError):
        column = resolve(access, table, name).column if name else None
        if column and amounts_of(column).kind == "whole":
            return "whole"
    return ""
