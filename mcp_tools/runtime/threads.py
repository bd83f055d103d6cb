"""Bounded threads for sync work. Between jobs they keep a connection only under CONN_MAX_AGE."""

import asyncio
import os
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import close_old_connections, connections
from django.urls import get_script_prefix, set_script_prefix
from django.utils import translation

from mcp_tools import conf
from mcp_tools.runtime.lag import backlog
from mcp_tools.telemetry import context_with_trace_only

P = ParamSpec("P")
T = TypeVar("T")

# Python cannot end a thread, so a lane has spares to stand in for those that hang.
SPARE_THREADS = 16
# Other lanes wait for other servers, which says nothing of this process's load.
LOCAL_LANE = "tools"
DEFAULT_POOL_SIZE = 4  # psycopg's, for `"pool": True`
EXIT_SECONDS = 10


async def in_database(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a short function of our own, which never queues behind a tool."""
    with _in_backlog() as take_up:
        job = partial(function, *args, **kwargs)
        result: T = await _run(_executor(os.getpid(), "database"), partial(take_up, job))
        return result


async def in_request_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run the start of a request. With threads apart, a rush never delays the turns under way."""
    return await _run(_executor(os.getpid(), "request"), partial(function, *args, **kwargs))


async def in_refusal_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Refuse a request, without waiting behind those that were let in."""
    return await _run(_executor(os.getpid(), "refusal"), partial(function, *args, **kwargs))


async def in_lane(
    lane: str, user: Hashable, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Run a tool. Cancelling frees its slot at once, even if its thread runs on."""
    shared = _lane(asyncio.get_running_loop(), lane)
    own_slots = shared.slots_by_user.setdefault(user, asyncio.Semaphore(shared.size_per_user))
    slot = _Slot(shared.slots)

    def run_in_slot() -> T:
        slot.take()
        try:
            result: T = take_up(partial(function, *args, **kwargs))
            return result
        finally:
            release_connections()  # first, so that the slots also bound the connections
            slot.leave()

    async with own_slots:
        try:
            with _in_backlog(counts=lane == LOCAL_LANE) as take_up:
                return await _run(shared.executor, run_in_slot)
        finally:
            slot.leave()


def release_connections() -> None:
    for connection in connections.all(initialized_only=True):
        if not connection.in_atomic_block:
            connection.close()


def thread_count() -> int:
    """For tools, and as many again for bookkeeping: together fewer than the smallest pool."""
    count = conf.THREADS.get()
    for database in settings.DATABASES.values():
        options = database.get("OPTIONS")
        if isinstance(options, dict) and (pool := options.get("pool")):
            sizes = pool if isinstance(pool, dict) else {}
            size = sizes.get("max_size") or sizes.get("min_size") or DEFAULT_POOL_SIZE
            count = min(count, (size - 1) // 2)
    return max(count, 1)


class _Lane:
    def __init__(self, name: str) -> None:
        size = thread_count()
        self.size_per_user = max(min(conf.THREADS_PER_USER.get(), size - 1), 1)
        # Handed from thread to thread. By way of a busy event loop, few tools would run a second.
        self.slots = threading.Semaphore(size)
        self.slots_by_user: WeakValueDictionary[Hashable, asyncio.Semaphore]
        self.slots_by_user = WeakValueDictionary()
        self.executor = ThreadPoolExecutor(size + SPARE_THREADS, f"copilot-{name}")


class _Slot:
    """One job's slot in a lane. Its thread leaves it, or its caller does by giving up."""

    def __init__(self, slots: threading.Semaphore) -> None:
        self._slots, self._lock = slots, threading.Lock()
        self._is_held = self._is_left = False

    def take(self) -> None:
        self._slots.acquire()
        with self._lock:
            if self._is_left:
                self._slots.release()
                raise CancelledError
            self._is_held = True

    def leave(self) -> None:
        with self._lock:
            if self._is_held:
                self._slots.release()
            self._is_held, self._is_left = False, True


@cache
def _lane(loop: asyncio.AbstractEventLoop, name: str) -> _Lane:
    return _Lane(name)


@cache
def _executor(process: int, name: str) -> ThreadPoolExecutor:
    count = thread_count()
    # One of the database's connections is left for the turns' heartbeat.
    size = {"database": count - 1, "request": count // 2, "refusal": 1}[name]
    return ThreadPoolExecutor(max(size, 1), f"copilot-{name}")


@contextmanager
def _in_backlog(counts: bool = True) -> Iterator[Callable[[Callable[[], Any]], Any]]:
    """Count a job's wait for its thread, and then its result's wait for the event loop."""
    key, is_awaited, lock = object(), counts, threading.Lock()

    def take_up(job: Callable[[], Any]) -> Any:
        backlog.discard(key)
        try:
            return job()
        finally:
            with lock:
                if is_awaited:
                    backlog.add(key)

    if counts:
        backlog.add(key)
    try:
        yield take_up
    finally:
        with lock:
            is_awaited = False
            backlog.discard(key)


async def _run(executor: ThreadPoolExecutor, job: Callable[[], T]) -> T:
    language, prefix = translation.get_language(), get_script_prefix()

    def run_and_release() -> T:
        set_script_prefix(prefix)
        close_old_connections()
        try:
            with translation.override(language):
                return job()
        finally:
            close_old_connections()

    # A context of its own, so that nothing which host code sets reaches the next job.
    context, loop = context_with_trace_only(), asyncio.get_running_loop()
    try:
        result = loop.run_in_executor(executor, context.run, run_and_release)
    except RuntimeError:
        # Python is exiting. A caller that failed now would drop what the exit hooks are to store.
        await asyncio.sleep(EXIT_SECONDS)
        raise
    return await result
