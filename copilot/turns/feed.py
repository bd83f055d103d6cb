import asyncio
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress

from copilot.agent.events import TurnEnded
from copilot.conversations.frames import Frame

HEARTBEAT_SECONDS = 10


class Feed:
    """A running turn's frames. The turn writes; readers on any thread keep their own place."""

    def __init__(self, first_seq: int) -> None:
        self.first_seq = first_seq
        self.frames: list[Frame] = []
        self._waiting: list[Callable[[], object]] = []

    @property
    def next_seq(self) -> int:
        return self.first_seq + len(self.frames)

    @property
    def has_ended(self) -> bool:
        return bool(self.frames) and self.frames[-1].type == TurnEnded.type

    def publish(self, *frames: Frame) -> None:
        self.frames += frames
        while self._waiting:
            with suppress(RuntimeError):  # the reader's loop has closed
                self._waiting.pop()()

    async def read(self, after: int) -> AsyncGenerator[list[Frame], None]:
        """All that has come since the reader last looked: nothing, after a quiet while."""
        loop, thread = asyncio.get_running_loop(), threading.get_ident()
        position = max(after + 1 - self.first_seq, 0)
        woken = asyncio.Event()

        def wake() -> None:
            if threading.get_ident() == thread:
                woken.set()
            else:
                loop.call_soon_threadsafe(woken.set)

        while True:
            woken.clear()
            if wake not in self._waiting:
                self._waiting.append(wake)
            has_ended = self.has_ended
            if frames := self.frames[position:]:
                position += len(frames)
                yield frames
            elif has_ended:
                return
            else:
                try:
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await woken.wait()
                except TimeoutError:
                    yield []
