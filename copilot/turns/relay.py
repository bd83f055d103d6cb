"""Running turns' frames in Redis, so that a client can rejoin through another worker.

Nothing depends on it: without Redis, such a client gets each step once it is in the database.
"""

import asyncio
import contextvars
import json
import logging
from functools import cache
from typing import Any
from uuid import UUID

from redis import RedisError
from redis.asyncio import Redis

from copilot import conf
from copilot.conversations.frames import Frame
from copilot.turns.running import running
from mcp_tools.encoding import dumps_plain

logger = logging.getLogger("copilot")

INTERVAL_SECONDS = 0.1
RETRY_SECONDS = 2
SOCKET_SECONDS = 1


_publishers: dict[asyncio.AbstractEventLoop, asyncio.Task[None]] = {}


def ensure_publishing() -> None:
    """Start the background task unless it is already running. It ends with the last turn."""
    loop = asyncio.get_running_loop()
    if conf.REDIS_URL.get() and (loop not in _publishers or _publishers[loop].done()):
        _publishers[loop] = loop.create_task(_publish(), context=contextvars.Context())


async def _publish() -> None:
    """Send what is new of every running turn, in one round trip each interval."""
    sent: dict[UUID, int] = {}
    while running:
        await asyncio.sleep(INTERVAL_SECONDS)
        feeds = {turn_id: run.feed.frames[:] for turn_id, run in list(running.items())}
        pipeline = _client().pipeline(transaction=False)
        for turn_id, frames in feeds.items():
            if new := frames[sent.get(turn_id, 0) :]:
                pipeline.rpush(_key(turn_id), dumps_plain(new))
                pipeline.pexpire(_key(turn_id), conf.REQUEST_DEADLINE_MS.get())
        try:
            await pipeline.execute()
        except (RedisError, OSError) as error:
            logger.warning("Redis is away, so rejoining is coarser: %s", type(error).__name__)
            await asyncio.sleep(RETRY_SECONDS)
        else:
            sent = {turn_id: len(frames) for turn_id, frames in feeds.items()}


class Reader:
    def __init__(self, turn_id: UUID) -> None:
        self.key = _key(turn_id)
        self.position = 0
        self.is_working = bool(conf.REDIS_URL.get())

    async def read(self, after: int) -> list[Frame]:
        """The frames that follow `after` without a gap."""
        if not self.is_working:
            return []
        try:
            batches = await _client().lrange(self.key, self.position, -1)
        except (RedisError, OSError):
            self.is_working = False
            return []
        self.position += len(batches)
        frames: list[Frame] = []
        for frame in (Frame(*fields) for batch in batches for fields in json.loads(batch)):
            if frame.seq == after + len(frames) + 1:
                frames.append(frame)
        return frames


def _key(turn_id: UUID) -> str:
    return f"copilot:turn:{turn_id}"


def _client() -> Any:
    return _client_for(asyncio.get_running_loop(), conf.REDIS_URL.get())


@cache
def _client_for(loop: asyncio.AbstractEventLoop, url: str) -> Any:
    return Redis.from_url(url, socket_timeout=SOCKET_SECONDS, socket_connect_timeout=SOCKET_SECONDS)
