"""The process's one long-lived event loop: the ASGI server's if it is offered, else a thread's."""

import asyncio
import logging
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from django.urls import get_script_prefix, set_script_prefix

from mcp_tools.runtime.threads import release_connections
from mcp_tools.telemetry import context_with_trace_only

T = TypeVar("T")
logger = logging.getLogger("mcp_tools")

_lock = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}  # by process: a thread does not survive a fork
_running: set[Future[Any]] = set()  # asyncio itself holds a task only weakly


def get_loop() -> asyncio.AbstractEventLoop:
    with _lock:
        if (loop := _loops.get(os.getpid())) is None or loop.is_closed():
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="copilot-loop", daemon=True).start()
        return loop


def offer_running_loop() -> None:
    """Use this loop unless there is one already. Events then need not cross threads."""
    with _lock:
        _loops.setdefault(os.getpid(), asyncio.get_running_loop())


def submit(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    prefix = get_script_prefix()

    async def run() -> T:
        set_script_prefix(prefix)  # so that links keep it on a site under SCRIPT_NAME
        return await coroutine

    # In a new context: the request's would tie the task to the request's thread and connection.
    future = context_with_trace_only().run(asyncio.run_coroutine_threadsafe, run(), get_loop())
    _running.add(future)
    future.add_done_callback(_running.discard)
    return future


def spawn(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    """Start work that outlives its request, from any thread. A failure is logged."""
    future = submit(coroutine)
    future.add_done_callback(_log_failure)
    return future


def wait_for(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine from sync code, which holds no connection while it waits."""
    release_connections()
    return submit(coroutine).result()


def _log_failure(future: Future[Any]) -> None:
    if not future.cancelled() and future.exception():
        logger.error("A background task failed.", exc_info=future.exception())
