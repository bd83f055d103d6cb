"""Several specs under one set of filters."""

import asyncio
from collections.abc import Sequence
from typing import Any

from django.utils import translation

from copilot.blocks.choices import first_choices
from copilot.blocks.fields import find_field
from copilot.blocks.filters import Filter, Selection
from copilot.blocks.reach import mark_ambiguous, may_be_ambiguous
from copilot.blocks.run import run_spec
from copilot.blocks.spec import Spec
from mcp_tools import Caller, conf
from mcp_tools.api.http import as_refusal
from mcp_tools.errors import Refusal
from mcp_tools.plain_words import plain_refusal
from mcp_tools.runtime import in_database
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

    async def run(self, spec: Spec, widget_id: int | None = None) -> dict[str, Any]:
        """`{block}` or `{error, message}`."""
        selections = [each.for_widget(widget_id) for each in self.selections]
        try:
            async with self._places:
                block = await run_spec(self.caller, spec, selections, origin=self.origin)
        except Exception as exception:
            return self.explain(exception).as_json()
        return {"block": block}

    async def offer(self, filter: Filter) -> dict[str, Any]:
        """The filter for the browser. A select gets the `choices` that this caller may see."""
        if filter.type != "select":
            return filter.as_json()
        values = (each.value for each in self.selections if each.filter == filter)
        chosen = next(values, filter.default or None)
        try:
            async with self._places:
                choices = await first_choices(self.caller, filter, chosen, self.origin)
        except Exception as exception:
            return {**filter.as_json(), "choices": [], "error": self.explain(exception).message}
        return {**filter.as_json(), **choices.as_json()}

    def explain(self, exception: Exception) -> Refusal:
        with translation.override(self.caller.language):
            return plain_refusal(self.caller, as_refusal(exception))


async def run_each(
    caller: Caller, specs: Sequence[Spec], selections: Sequence[Selection] = (), *, origin: str = ""
) -> list[dict[str, Any]]:
    if any(map(may_be_ambiguous, selections)):
        sources = [spec.source for spec in specs]
        selections = await in_database(mark_ambiguous, caller.access, sources, selections)
    return await asyncio.gather(*map(Board(caller, selections, origin).run, specs))


async def working_filters(
    caller: Caller, filters: Sequence[Filter], *, origin: str = ""
) -> list[dict[str, Any]]:
    """The filters with their choices, for their author: one that cannot work is refused."""
    if filters:
        await in_database(_check_fields, caller, filters)
    offered = await asyncio.gather(*map(Board(caller, origin=origin).offer, filters))
    for each in offered:
        if "error" in each:
            raise Refusal("invalid_filter", f"{each['name']}: {each['error']}")
    return offered


def _check_fields(caller: Caller, filters: Sequence[Filter]) -> None:
    for each in filters:
        try:
            with caller.activated():
                for name in filter(None, [each.field, *(each.widget_fields or {}).values()]):
                    find_field(caller.access, name, each.type)
        except Refusal as refusal:
            raise Refusal("invalid_filter", f"{each.name}: {refusal.message}") from None


def threads_per_user() -> int:
    return max(min(conf.THREADS_PER_USER.get(), thread_count() - 1), 1)
