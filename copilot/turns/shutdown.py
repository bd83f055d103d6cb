"""Ending a process's turns properly when the process is told to end."""

import asyncio
import atexit
import logging
import signal
import threading
from contextlib import suppress
from functools import cache
from types import FrameType

from django.db import DatabaseError
from django.utils import translation

from copilot.conversations import lease
from copilot.conversations.models import Turn
from copilot.turns import store
from copilot.turns.running import running
from mcp_tools.runtime import spawn

logger = logging.getLogger("copilot")

PATIENCE_SECONDS = 5
POLL_SECONDS = 0.1

has_begun = threading.Event()


@cache
def end_turns_on_signals() -> None:
    """Act ahead of the server's own handlers. Call it once the server has set those."""
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGINT):
            _precede_handler(number)


def _precede_handler(number: signal.Signals) -> None:
    servers_own = signal.getsignal(number)
    if not callable(servers_own):
        return

    def handle(received: int, frame: FrameType | None) -> None:
        if has_begun.is_set() or not running:
            servers_own(received, frame)
            return
        has_begun.set()
        # A handler may have interrupted code that holds a lock, so the rest is left to the loop.
        loop.call_soon_threadsafe(lambda: spawn(_end_turns_and_raise(number)))

    loop = asyncio.get_running_loop()
    signal.signal(number, handle)


async def _end_turns_and_raise(number: signal.Signals) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while running:
                for run in list(running.values()):
                    run.stop()
                await asyncio.sleep(POLL_SECONDS)
    await asyncio.sleep(POLL_SECONDS)  # for the streams to send their last events
    signal.raise_signal(number)


@atexit.register
def _store_unfinished_turns() -> None:
    """Where no signal reached us, as under WSGI. Clients find the ending when they rejoin."""
    for run in list(running.values()):
        with translation.override(run.caller.language):
            frames = list(run.feed.frames)
            try:
                ending = lease.interrupted_ending(run.turn, frames, run.feed.next_seq)
                store.save_end(run, ending, Turn.Status.FAILED)
            except DatabaseError:
                logger.exception("A turn could not be stored.", extra={"turn_id": str(run.turn.id)})
