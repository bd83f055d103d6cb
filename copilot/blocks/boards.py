"""Several specs under one set of filters."""

import asyncio
from collections.abc import Sequence
from typing import Any

from django.utils import translation

from copilot.blocks.data import Data
from copilot.blocks.filters import Filter, Selection
from copilot.blocks.run import read, run_spec
from copilot.blocks.spec import Spec
from mcp_tools import Caller
from mcp_tools.api.http import as_refusal
from mcp_tools.errors import Refusal

MAX_BLOCKS = 12


async def run_each(
    caller: Caller, specs: Sequence[Spec], selections: Sequence[Selection] = (), *, origin: str = ""
) -> list[dict[str, Any]]:
    """`{block}` or `{error, message}` for each spec, so that one failure leaves the rest alone."""

    async def attempt(spec: Spec) -> dict[str, Any]:
        try:
            return {"block": await run_spec(caller, spec, selections, origin=origin)}
        except Exception as exception:
            with translation.override(caller.language):
                return as_refusal(exception).as_json()

    return await asyncio.gather(*map(attempt, specs))


async def offer_filters(
    caller: Caller, filters: Sequence[Filter], *, origin: str = ""
) -> list[dict[str, Any]]:
    """The filters for the browser. A select gets the `choices` that this caller may see."""

    async def offer(filter: Filter) -> dict[str, Any]:
        if filter.type != "select" or filter.source is None:
            return filter.as_json()
        try:
            data = (await read(caller, filter.source, origin=origin)).data
        except Refusal as refusal:
            return {**filter.as_json(), "choices": [], "error": refusal.message}
        return {**filter.as_json(), "choices": _choices(data), "truncated": data.truncated}

    return await asyncio.gather(*map(offer, filters))


def _choices(data: Data) -> list[dict[str, Any]]:
    column = data.origins.get(data.columns[0]) if data.columns else None
    known = dict(column.choices) if column else {}
    labels = {
        row[0]: row[1] if row[1:] and row[1] else known.get(row[0], row[0])
        for row in data.rows
        if row and isinstance(row[0], str | int | float) and row[0] != ""
    }
    return [{"value": value, "label": str(label)} for value, label in labels.items()]
