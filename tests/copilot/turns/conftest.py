import asyncio
import threading

import pytest

from copilot.agent.events import TextDelta
from copilot.agent.messages import AssistantMessage
from copilot.agent.model import Completion


class SlowReply:
    """A scripted reply that says "One two " and waits to be released before "three."."""

    def __init__(self):
        self.waiting, self.released, self.closed = (threading.Event() for _ in range(3))

    async def __call__(self, request):
        try:
            yield TextDelta("One ")
            await asyncio.sleep(0.01)  # or the two would be joined
            yield TextDelta("two ")
            self.waiting.set()
            await asyncio.to_thread(self.released.wait, 60)
            yield TextDelta("three.")
            yield Completion(AssistantMessage("One two three."))
        finally:
            self.closed.set()


@pytest.fixture
def slow():
    reply = SlowReply()
    yield reply
    reply.released.set()
