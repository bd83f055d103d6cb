"""Bounded threads for sync work. None keeps a database connection between two jobs."""

import asyncio
import contextvars
import os
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import connections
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


async def in_doorway(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run the start of a request. With threads apart, a rush never delays the turns under way."""
    return await _run(_executor(os.getpid(), "doorway", 2), lambda: function(*args, **kwargs))


async def in_lane(
    lane: str, user: Hashable, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Run a tool. Cancelling frees its place at once, even if its thread runs on."""
    shared = _lane(asyncio.get_running_loop(), lane)
    own_places = shared.places_by_user.setdefault(user, asyncio.Semaphore(shared.size_per_user))
    async with own_places, shared.places:
        return await _run(shared.executor, lambda: function(*args, **kwargs))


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
        self.places = asyncio.Semaphore(size)
        self.places_by_user: WeakValueDictionary[Hashable, asyncio.Semaphore]
        self.places_by_user = WeakValueDictionary()
        self.executor = ThreadPoolExecutor(size + SPARE_THREADS, f"copilot-{name}")


@cache
def _lane(loop: asyncio.AbstractEventLoop, name: str) -> _Lane:
    return _Lane(name)


@cache
def _executor(process: int, name: str, divisor: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(thread_count() // divisor, 1), f"copilot-{name}")


async def _run(executor: ThreadPoolExecutor, job: Callable[[], T]) -> T:
    language = translation.get_language()

    def run_and_release() -> T:
        try:
            with translation.override(language):
                return job()
        finally:
            release_connections()

    # A context of its own, so that nothing which host code sets reaches the next job.
    context = contextvars.Context()
    return await asyncio.get_running_loop().run_in_executor(executor, context.run, run_and_release)
