import asyncio
import random
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from copilot import conf
from copilot.agent.events import TextDelta
from copilot.agent.model import Model, ModelEvent, ModelRequest
from copilot.conf import REQUEST_DEADLINE_MS
from copilot.providers.errors import ProviderError

_FIRST_PAUSE_S = 0.4
_LONGEST_PAUSE_S = 15


class Retrying:
    """Asks again after a passing failure, unless the user has already seen part of an answer."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._deadline = time.monotonic() + REQUEST_DEADLINE_MS.get() / 1000

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        failures = 0
        while True:
            has_spoken = False
            try:
                async with aclosing(self._model.stream(request)) as events:
                    async for event in events:
                        has_spoken = has_spoken or isinstance(event, TextDelta)
                        yield event
                return
            except ProviderError as error:
                pause = max(
                    error.retry_after, _FIRST_PAUSE_S * 2**failures * random.uniform(0.5, 1)
                )
                failures += 1
                is_in_time = pause < min(_LONGEST_PAUSE_S, self._deadline - time.monotonic())
                may_retry = error.is_transient and failures <= conf.PROVIDER_RETRIES.get()
                if has_spoken or not (may_retry and is_in_time):
                    raise
            await asyncio.sleep(pause)
