"""Running a dashboard as whoever looks at it, with no model."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from typing import Any

from copilot.blocks.boards import Board
from copilot.blocks.filters import Filter, select
from copilot.blocks.reach import mark_ambiguous
from copilot.blocks.spec import Spec
from dashboards.models import Dashboard, Widget
from dashboards.shapes import (
    RenderingJson,
)
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.runtime import in_database
from mcp_tools.sql.query import compile_sql

Part = tuple[str, dict[str, Any]]  # "widget" or "filter", and its JSON


class Rendering:
    """Runs a dashboard's widgets. Make it on a database thread, and run it on the event loop."""

    def __init__(self, caller: Caller, dashboard: Dashboard, values: Mapping[str, Any]) -> None:
        self.filters = dashboard.load_filters()
        self.widgets = [(widget, _spec_of(widget)) for widget in dashboard.widgets()]
        sources = [spec.source for _widget, spec in self.widgets if isinstance(spec, Spec)]
        selections = mark_ambiguous(caller.access, sources, select(caller, self.filters, values))
        self.board = Board(caller, selections, origin=f"dashboard:{dashboard.pk}")
        self.warns_of_repeats = dashboard.user_id == caller.user.pk and dashboard.shares.exists()

    async def whole(self) -> RenderingJson:
        parts = await asyncio.gather(*self._start())
        return {
            "widgets": [part for kind, part in parts if kind == "widget"],
            "filters": [part for kind, part in parts if kind == "filter"],
        }

    async def part_by_part(self) -> AsyncGenerator[Part, None]:
        """Each as soon as it is ready. Leaving early stops the rest."""
        tasks = self._start()
        try:
            for next_ready in asyncio.as_completed(tasks):
                yield await next_ready
        finally:
            for task in tasks:
                task.cancel()

    def _start(self) -> list[asyncio.Task[Part]]:
        work = [*map(self._filter, self.filters), *(self._widget(*each) for each in self.widgets)]
        return [asyncio.create_task(each) for each in work]

    async def _filter(self, filter: Filter) -> Part:
        return "filter", await self.board.offer(filter)

    async def _widget(self, widget: Widget, spec: Spec | Refusal) -> Part:
        if isinstance(spec, Refusal):
            result = self.board.explain(spec).as_json()
        else:
            result = await self.board.run(spec, widget.pk)
            if self.warns_of_repeats and spec.source.sql and "block" in result:
                args = result["block"].get("ran", spec.source.args)
                result["mayRepeat"] = await in_database(_may_repeat, self.board.caller, args)
        return "widget", {"id": widget.pk, "title": widget.title, **result}


def _may_repeat(caller: Caller, args: dict[str, Any]) -> bool:
    """SQL is refused only where rows do repeat, which a viewer's may and its owner's may not."""
    with caller.activated(), suppress(Refusal):
        context, _relation = compile_sql(
            caller.access.tables,
            args["sql"],
            {name.removeprefix(":"): value for name, value in (args.get("params") or {}).items()},
            allow_repeats=bool(args.get("allow_repeats")),
        )
        return any(alarm.code == "repeated_rows" for alarm in context.alarms)
    return False


def _spec_of(widget: Widget) -> Spec | Refusal:
    try:
        return widget.load()
    except Refusal as refusal:
        return refusal
