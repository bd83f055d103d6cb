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
from copilot.providers.windows import Fitter

_FIRST_PAUSE_S = 0.4
_LONGEST_PAUSE_S = 15
_MOST_REFITS = 3


class Retrying:
    """Asks again after a passing failure, unless the user has already seen part of an answer.

    With a `fitter`, it also asks again with less when the request was too long for the model.
    """

    def __init__(
        self, model: Model, fitter: Fitter | None = None, retries: int | None = None
    ) -> None:
        self._model = model
        self._fitter = fitter
        self._retries = retries
        self._deadline = time.monotonic() + REQUEST_DEADLINE_MS.get() / 1000

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        failures = refits = 0
        while True:
            has_spoken = False
            sent, notice = self._fitter.fit(request) if self._fitter else (request, None)
            if notice:
                yield notice
            try:
                async with aclosing(self._model.stream(sent)) as events:
                    async for event in events:
                        has_spoken = has_spoken or isinstance(event, TextDelta)
                        yield event
                return
            except ProviderError as error:
                if self._fitter and error.window:
                    self._fitter.correct(sent, error)
                    refits += 1
                    if has_spoken or refits > _MOST_REFITS:
                        raise self._fitter.explain(sent, error) from None
                    continue
                pause = max(
                    error.retry_after, _FIRST_PAUSE_S * 2**failures * random.uniform(0.5, 1)
                )
                failures += 1
                is_in_time = pause < min(_LONGEST_PAUSE_S, self._deadline - time.monotonic())
                retries = conf.PROVIDER_RETRIES.get() if self._retries is None else self._retries
                if has_spoken or not (error.is_transient and failures <= retries and is_in_time):
                    raise
            await asyncio.sleep(pause)
