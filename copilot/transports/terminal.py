"""A turn's frames for sync code, such as a command or a test."""

from collections.abc import Iterator

from copilot.conversations.frames import Frame
from copilot.conversations.models import Turn
from copilot.turns.follow import follow
from mcp_tools.runtime import wait_for


def frames_of(turn: Turn) -> Iterator[Frame]:
    batches = follow(turn)

    async def next_batch() -> list[Frame] | None:
        return await anext(batches, None)

    while (batch := wait_for(next_batch())) is not None:
        yield from batch
