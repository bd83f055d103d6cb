"""Noting the tables and columns that go into a tool's queries, whichever tool it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple


class Read(NamedTuple):
    """One thing that was read. Turns store these, so a kind never changes its meaning.

    | kind      | name    | field        | To see it again takes                 |
    | tool      | a tool  |              | the right to that tool                |
    | table     | a table |              | the right to list it                  |
    | record    | a table |              | the right to any tool of its model    |
    | column    | a table | a column     | the column, masked or not             |
    | value     | a table | a column     | the column, unmasked                  |
    | key       | a tool  | a result key | that the tool still gives it          |
    | key_value | a tool  | a result key | that the tool does not mask it        |
    """

    kind: Literal["tool", "table", "record", "column", "value", "key", "key_value"]
    name: str
    field: str = ""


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
