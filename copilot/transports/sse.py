"""A turn as server-sent events."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from copilot.agent.events import TurnEnded
from copilot.conversations.frames import Frame
from copilot.turns.follow import Watcher
from mcp_tools.encoding import dumps_plain

HEARTBEAT = b": waiting\n\n"
DONE = b"data: [DONE]\n\n"


async def event_stream(watcher: Watcher, after: int = 0) -> AsyncGenerator[bytes, None]:
    has_told_the_end = False
    async with aclosing(watcher.frames(after)) as batches:
        async for frames in batches:
            if frames and frames[-1].type == TurnEnded.type:
                has_told_the_end = True
                yield encode(frames) + DONE
            else:
                yield encode(frames) or HEARTBEAT
    if not has_told_the_end:  # the client had it already
        yield DONE


def encode(frames: list[Frame]) -> bytes:
    return "".join(f"data: {dumps_plain(frame.as_json())}\n\n" for frame in frames).encode()
