"""An export's rows wait in a temporary file, so that memory holds only a few of them at once."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

from mcp_tools.encoding import to_json

PART_ROWS = 100
IN_MEMORY_BYTES = 1024 * 1024

Result = TypeVar("Result")


class Spool:
    """Parts of a result, to be written and then read in the same order."""

    def __init__(self) -> None:
        self.rows = 0
        self._parts = 0
        # The file has no name, so nothing is unpickled but what this object wrote.
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115

    def add(self, part: Any, rows: int) -> None:
        pickle.dump(part, self._file)
        self._parts += 1
        self.rows += rows

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._parts))

    def close(self) -> None:
        self._file.close()


def shaped(
    spool: Spool | None, rows: Iterator[Any], shape: Callable[[list[Any]], Result]
) -> Result:
    """`shape` of all the rows. With a spool it is of the last few, and the rest go there."""
    if spool is None:
        return shape(list(rows))
    with closing(Spool()) as fetched:
        # All are fetched first, because an open query can keep SQLite's writers waiting.
        while part := list(islice(rows, PART_ROWS)):
            fetched.add(part, len(part))
        last: list[Any] = []
        for part in fetched:
            if last:
                spool.add(to_json(shape(last)), len(last))
            last = part
    return shape(last)
