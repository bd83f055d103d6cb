"""A card can be decided on while the turn that showed it still runs. The decision then waits."""

import time
from collections.abc import Callable
from contextlib import aclosing

from django.utils import translation

from copilot import conf
from copilot.agent.events import Failure, TurnEnded
from copilot.conversations.lease import TurnRunning, numbered
from copilot.conversations.models import Turn
from copilot.transports.sse import DONE, HEARTBEAT, encode, event_stream
from copilot.transports.streaming import Chunks
from copilot.turns.follow import Watcher, follow
from mcp_tools.api.http import as_refusal
from mcp_tools.runtime import in_database


async def stream_after(ahead: Turn, start: Callable[[], Watcher], language: str) -> Chunks:
    """Only comments until the conversation is free, and then the turn that `start` begins."""
    gives_up_at = time.monotonic() + conf.REQUEST_DEADLINE_MS.get() / 1000
    last_seq = ahead.last_seq
    while True:
        async with aclosing(follow(ahead)) as batches:
            async for frames in batches:
                last_seq = frames[-1].seq if frames else last_seq
                yield HEARTBEAT
        try:
            watcher = await in_database(translation.override(language)(start))
            break
        except Exception as error:
            if isinstance(error, TurnRunning) and time.monotonic() < gives_up_at:
                ahead = error.turn
                continue
            refusal = as_refusal(error)
        ending = [Failure(refusal.code, refusal.message), TurnEnded(str(ahead.id))]
        yield encode(numbered(ending, last_seq + 1)) + DONE
        return
    async with aclosing(event_stream(watcher)) as chunks:
        async for chunk in chunks:
            yield chunk
