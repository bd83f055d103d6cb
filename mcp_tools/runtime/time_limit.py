import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from django.db import connections
from django.utils.translation import gettext as _

from mcp_tools import conf
from mcp_tools.errors import ToolError


class TimeLimit:
    """A race between a tool's thread and whoever waits for it, which exactly one of them wins.

    If the waiter wins, the query in progress is cancelled, and the thread can neither start
    another nor commit. If the thread wins, the waiter takes its result, however late.
    """

    def __init__(self, ms: int | None = None) -> None:
        self.ms = conf.TIMEOUT_MS.get() if ms is None else ms
        self._ends_at = time.monotonic() + self.ms / 1000
        self._lock = threading.Lock()
        self._winner: str | None = None
        self._interrupts: list[Callable[[], object]] = []

    @property
    def remaining(self) -> float:
        """In seconds."""
        return max(self._ends_at - time.monotonic(), 0)

    @property
    def is_over(self) -> bool:
        return self._winner == "waiter" or (self._winner is None and not self.remaining)

    def extend(self, times: int) -> None:
        """Make it this many times as long."""
        self._ends_at += self.ms * (times - 1) / 1000
        self.ms *= times

    def error(self) -> ToolError:
        message = _("The tool took longer than %(ms)d ms (%(setting)s) and was stopped.")
        return ToolError(message % {"ms": self.ms, "setting": conf.TIMEOUT_MS.name}, "timeout")

    def expire(self) -> bool:
        """The waiter gives up. False if it is too late for that."""
        if not self._claim("waiter"):
            return False
        if self._interrupts:
            # Cancelling a query is a round trip, and the waiter is the event loop.
            threading.Thread(target=self._interrupt, daemon=True).start()
        return True

    def settle(self) -> bool:
        """The thread is done. False if it was given up on."""
        return self._claim("thread")

    def before_commit(self) -> None:
        if self.is_over or not self.settle():
            raise self.error()

    @contextmanager
    def interruptible(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Have `interrupt` called, from another thread, if the limit expires meanwhile."""
        try:
            self._watch(interrupt)
            yield
        finally:
            self._unwatch(interrupt)

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Hold every query that this thread makes through Django to the limit."""
        with ExitStack() as stack:
            for connection in connections.all():
                stack.enter_context(connection.execute_wrapper(self._guard))
            yield

    def _guard(self, execute: Any, sql: Any, params: Any, many: bool, context: Any) -> Any:
        if str(sql).startswith(("ROLLBACK", "RELEASE")):  # it is never too late to clean up
            return execute(sql, params, many, context)
        driver = context["connection"].connection
        # psycopg cancels and sqlite3 interrupts. With other drivers a query runs to its end.
        interrupt = getattr(driver, "cancel", None) or getattr(driver, "interrupt", lambda: None)
        # As in `interruptible`, without the cost of a generator for each query.
        try:
            self._watch(interrupt)
            return execute(sql, params, many, context)
        finally:
            self._unwatch(interrupt)

    def _watch(self, interrupt: Callable[[], object]) -> None:
        self._interrupts.append(interrupt)
        if self.is_over:
            raise self.error()

    def _unwatch(self, interrupt: Callable[[], object]) -> None:
        # Under the lock, or a late interrupt could hit the connection's next user.
        with self._lock:
            self._interrupts.remove(interrupt)

    def _claim(self, side: str) -> bool:
        if self._winner is None:
            with self._lock:
                self._winner = self._winner or side
        return self._winner == side

    def _interrupt(self) -> None:
        with self._lock:
            for interrupt in list(self._interrupts):
                with suppress(Exception):  # the connection may be gone, which is as good
                    interrupt()
