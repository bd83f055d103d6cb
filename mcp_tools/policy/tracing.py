"""Noting the tables and columns that go into a tool's queries, whichever tool it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_trace: ContextVar[set[object] | None] = ContextVar("trace", default=None)


def note(table_or_column: object) -> None:
    if (trace := _trace.get()) is not None:
        trace.add(table_or_column)


@contextmanager
def tracing() -> Iterator[set[object]]:
    """Gives what is noted inside, and keeps it out of any trace further out."""
    trace: set[object] = set()
    previous = _trace.set(trace)
    try:
        yield trace
    finally:
        _trace.reset(previous)
