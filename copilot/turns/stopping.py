"""Stopping a turn from any worker: a flag on its row, which the worker that runs it watches."""

import asyncio
import logging
from contextlib import aclosing, suppress
from uuid import UUID

from django.db import DatabaseError

from copilot.conversations import lease
from copilot.conversations.models import Conversation, Turn
from copilot.turns.follow import follow
from copilot.turns.running import running
from mcp_tools import Caller
from mcp_tools.auth.models import Token
from mcp_tools.runtime import in_database, wait_for
from mcp_tools.runtime.loop import get_loop

logger = logging.getLogger("copilot")

WATCH_SECONDS = 1.0
PATIENCE_SECONDS = 5.0


def request_stop(conversation: Conversation) -> Turn | None:
    """Ask its running turn to stop, and return that turn if there is one."""
    turn = conversation.turns.filter(status=Turn.Status.RUNNING).first()
    if turn is None or not lease.end_if_abandoned(turn).is_running:
        return None
    Turn.objects.filter(pk=turn.pk).update(is_stop_requested=True)
    if task := running.get(turn.id):
        get_loop().call_soon_threadsafe(task.stop)
    return turn


def stop_conversation(conversation: Conversation) -> bool:
    """Stop its running turn, if any, and wait a little for it, so that the next one can start."""
    if turn := request_stop(conversation):
        wait_for(_wait_for_end(turn))
    return turn is not None


async def _wait_for_end(turn: Turn) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS), aclosing(follow(turn)) as batches:
            async for _frames in batches:
                pass


async def watch() -> None:
    """Two queries a second, however many turns this process runs."""
    while watched := list(running):
        await asyncio.sleep(WATCH_SECONDS)
        callers = {turn_id: task.caller for turn_id in watched if (task := running.get(turn_id))}
        if not callers:
            continue
        try:
            wanted = await in_database(_still_wanted, callers)
        except DatabaseError as error:
            logger.warning("Could not look for stopped turns: %s", type(error).__name__)
            continue
        for turn_id in callers.keys() - wanted:
            if task := running.get(turn_id):
                task.stop()


def _still_wanted(callers: dict[UUID, Caller]) -> set[UUID]:
    """Not stopped, neither deleted nor ended by someone else, and not asked by a revoked token."""
    tokens = [caller.token.pk for caller in callers.values() if caller.token]
    in_force = set(
        Token.objects.filter(pk__in=tokens, revoked_at=None).values_list("pk", flat=True)
    )
    turn_ids = [
        turn_id
        for turn_id, caller in callers.items()
        if caller.token is None or caller.token.pk in in_force
    ]
    turns = Turn.objects.filter(pk__in=turn_ids, status=Turn.Status.RUNNING)
    return set(turns.filter(is_stop_requested=False).values_list("pk", flat=True))
