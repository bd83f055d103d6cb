"""Text is passed on in runs, since each piece costs as much on its way as a run of them."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from itertools import groupby

from copilot.agent.events import TextDelta
from copilot.agent.model import Model, ModelEvent, ModelRequest

MAX_EVENTS_AHEAD = 1000


@dataclass
class TextBatcher:
    """Reads the model in a task of its own, and joins the text that has come meanwhile."""

    model: Model

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        ahead: asyncio.Queue[ModelEvent | None] = asyncio.Queue(MAX_EVENTS_AHEAD)
        reading = asyncio.create_task(self._read(request, ahead))
        # None wakes whoever waits at an empty queue.
        reading.add_done_callback(lambda _task: ahead.put_nowait(None) if ahead.empty() else None)
        try:
            while not (reading.done() and ahead.empty()):
                come = [await ahead.get(), *(ahead.get_nowait() for _ in range(ahead.qsize()))]
                for event in _joined([event for event in come if event]):
                    yield event
            await reading  # for its error, if it had one
        finally:
            # The turn must not end before the provider's stream is closed and in the ledger.
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)

    async def _read(self, request: ModelRequest, ahead: asyncio.Queue[ModelEvent | None]) -> None:
        async with aclosing(self.model.stream(request)) as events:
            async for event in events:
                await ahead.put(event)


def _joined(events: list[ModelEvent]) -> list[ModelEvent]:
    joined: list[ModelEvent] = []
    for is_text, run in groupby(events, lambda event: isinstance(event, TextDelta)):
        if is_text:
            joined.append(TextDelta("".join(e.text for e in run if isinstance(e, TextDelta))))
        else:
            joined += run
    return joined
