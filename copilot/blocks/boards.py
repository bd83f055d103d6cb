"""Several specs under one set of filters."""

import asyncio
from collections.abc import Sequence
from typing import Any

from django.utils import translation

from copilot.blocks.data import Data
from copilot.blocks.filters import Filter, Selection
from copilot.blocks.run import read, run_spec
from copilot.blocks.spec import Spec
from mcp_tools import Caller, conf
from mcp_tools.api.http import as_refusal
from mcp_tools.errors import Refusal
from mcp_tools.runtime.threads import thread_count

MAX_BLOCKS = 12


class Board:
    """Runs a viewer's specs and choices a few at a time. One's failure leaves the rest alone.

    A tool's time limit includes its wait for a thread, of which a user has few. Waiting here
    instead keeps a slow spec from using up the time of those behind it.
    """

    def __init__(self, caller: Caller, selections: Sequence[Selection] = (), origin: str = ""):
        self.caller, self.selections, self.origin = caller, selections, origin
        self._places = asyncio.Semaphore(threads_per_user())

    async def run(self, spec: Spec) -> dict[str, Any]:
        """`{block}` or `{error, message}`."""
        try:
            async with self._places:
                block = await run_spec(self.caller, spec, self.selections, origin=self.origin)
        except Exception as exception:
            return self._explain(exception).as_json()
        return {"block": block}

    async def offer(self, filter: Filter) -> dict[str, Any]:
        """The filter for the browser. A select gets the `choices` that this caller may see."""
        if filter.type != "select" or filter.source is None:
            return filter.as_json()
        try:
            async with self._places:
                data = (await read(self.caller, filter.source, origin=self.origin)).data
        except Exception as exception:
            return {**filter.as_json(), "choices": [], "error": self._explain(exception).message}
        with translation.override(self.caller.language):
            return {**filter.as_json(), "choices": _choices(data), "truncated": data.truncated}

    def _explain(self, exception: Exception) -> Refusal:
        with translation.override(self.caller.language):
            return as_refusal(exception)


async def run_each(
    caller: Caller, specs: Sequence[Spec], selections: Sequence[Selection] = (), *, origin: str = ""
) -> list[dict[str, Any]]:
    return await asyncio.gather(*map(Board(caller, selections, origin).run, specs))


async def working_filters(
    caller: Caller, filters: Sequence[Filter], *, origin: str = ""
) -> list[dict[str, Any]]:
    """The filters with their choices, for their author: one whose choices fail is refused."""
    offered = await asyncio.gather(*map(Board(caller, origin=origin).offer, filters))
    for each in offered:
        if "error" in each:
            raise Refusal("invalid_filter", f"{each['name']}: {each['error']}")
    return offered


def threads_per_user() -> int:
    return max(min(conf.THREADS_PER_USER.get(), thread_count() - 1), 1)


def _choices(data: Data) -> list[dict[str, Any]]:
    column = data.origins.get(data.columns[0]) if data.columns else None
    known = dict(column.choices) if column else {}
    labels = {
        row[0]: row[1] if row[1:] and row[1] else known.get(row[0], row[0])
        for row in data.rows
        if row and isinstance(row[0], str | int | float) and row[0] != ""
    }
    return [{"value": value, "label": str(label)} for value, label in labels.items()]
