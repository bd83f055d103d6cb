"""Bounded threads for sync work. None keeps a database connection between two jobs."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cache
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import connections
from django.urls import get_script_prefix, set_script_prefix
from django.utils import translation

from mcp_tools import conf

P = ParamSpec("P")
T = TypeVar("T")

# Python cannot end a thread, so a lane has spares to stand in for those that hang.
SPARE_THREADS = 16
DEFAULT_POOL_SIZE = 4  # psycopg's, for `"pool": True`


async def in_database(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a short function of our own, which never queues behind a tool."""
    return await _run(_executor(os.getpid(), "database", 1), lambda: function(*args, **kwargs))


async def in_request_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run the start of a request. With threads apart, a rush never delays the turns under way."""
    return await _run(_executor(os.getpid(), "doorway", 2), lambda: function(*args, **kwargs))


async def in_lane(
    lane: str, user: Hashable, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Run a tool. Cancelling frees its place at once, even if its thread runs on."""
    shared = _lane(asyncio.get_running_loop(), lane)
    own_places = shared.places_by_user.setdefault(user, asyncio.Semaphore(shared.size_per_user))
    place = _Slot(shared.places)

    def run_in_place() -> T:
        place.take()
        try:
            return function(*args, **kwargs)
        finally:
            release_connections()  # first, so that the places also bound the connections
            place.leave()

    async with own_places:
        try:
            return await _run(shared.executor, run_in_place)
        finally:
            place.leave()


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
        self.places = threading.Semaphore(size)
        self.places_by_user: WeakValueDictionary[Hashable, asyncio.Semaphore]
        self.places_by_user = WeakValueDictionary()
        self.executor = ThreadPoolExecutor(size + SPARE_THREADS, f"copilot-{name}")


class _Slot:
    """One job's place in a lane. Its thread leaves it, or its caller does by giving up."""

    def __init__(self, places: threading.Semaphore) -> None:
        self._places, self._lock = places, threading.Lock()
        self._is_held = self._is_left = False

    def take(self) -> None:
        self._places.acquire()
        with self._lock:
            if self._is_left:
                self._places.release()
                raise CancelledError
            self._is_held = True

    def leave(self) -> None:
        with self._lock:
            if self._is_held:
                self._places.release()
            self._is_held, self._is_left = False, True


@cache
def _lane(loop: asyncio.AbstractEventLoop, name: str) -> _Lane:
    return _Lane(name)


@cache
def _executor(process: int, name: str, divisor: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(thread_count() // divisor, 1), f"copilot-{name}")


async def _run(executor: ThreadPoolExecutor, job: Callable[[], T]) -> T:
    language, prefix = translation.get_language(), get_script_prefix()

    def run_and_release() -> T:
        set_script_prefix(prefix)
        try:
            with translation.override(language):
                return job()
        finally:
            release_connections()

    # A context of its own, so that nothing which host code sets reaches the next job.
    context = contextvars.Context()
    return await asyncio.get_running_loop().run_in_executor(executor, context.run, run_and_release)
