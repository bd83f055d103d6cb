"""Stopping a turn from any worker: a flag on its row, which its own worker's heartbeat reads."""

import asyncio
from contextlib import aclosing, suppress
from typing import Any

from copilot.conversations import lease
from copilot.conversations.models import Conversation, Turn
from copilot.turns.follow import follow
from copilot.turns.running import running
from mcp_tools.runtime import wait_for
from mcp_tools.runtime.loop import get_loop

# If the turn's process is gone, its lease runs out meanwhile, and following it ends it.
PATIENCE_SECONDS = lease.DURATION.total_seconds() + 2


def request_stop(conversation: Conversation, **conditions: Any) -> Turn | None:
    """Ask its running turn to stop, and return that turn, if one meets the conditions."""
    turn = conversation.turns.filter(status=Turn.Status.RUNNING, **conditions).first()
    if turn is None or not lease.end_if_abandoned(turn).is_running:
        return None
    Turn.objects.filter(pk=turn.pk).update(is_stop_requested=True)
    if run := running.get(turn.id):
        get_loop().call_soon_threadsafe(run.stop)
    return turn


def stop_conversation(conversation: Conversation, **conditions: Any) -> bool:
    """Whether it had a running turn which has now ended, so that the next one can start."""
    turn = request_stop(conversation, **conditions)
    return turn is not None and wait_for(_has_ended_in_time(turn))


async def _has_ended_in_time(turn: Turn) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS), aclosing(follow(turn)) as batches:
            async for _frames in batches:
                pass
            return True
    return False
