"""How far behind this process is, measured on the work that is waiting in it."""

import statistics
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

SAMPLES = 31


class Backlog:
    """Jobs that wait for a thread, or whose results wait for the event loop."""

    def __init__(self) -> None:
        self._since: dict[object, float] = {}  # oldest first
        self._lock = threading.Lock()

    def add(self, job: object) -> None:
        with self._lock:
            self._since[job] = time.monotonic()

    def discard(self, job: object) -> None:
        with self._lock:
            self._since.pop(job, None)

    @property
    def lag(self) -> float:
        """For how many seconds the oldest has waited."""
        with self._lock:
            now = time.monotonic()
            return now - next(iter(self._since.values()), now)


class Line:
    """Requests that are served a few at a time. It foretells how long one more would wait."""

    def __init__(self) -> None:
        self._waiting: set[object] = set()
        self._gaps: deque[float] = deque(maxlen=SAMPLES)
        self._moved_at = 0.0

    def __len__(self) -> int:
        return len(self._waiting)

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Around a request's wait and its being served."""
        request = object()
        if not self._waiting:
            self._moved_at = time.monotonic()
        self._waiting.add(request)
        try:
            yield
        finally:
            self._waiting.discard(request)
            earlier, self._moved_at = self._moved_at, time.monotonic()
            self._gaps.append(self._moved_at - earlier)

    @property
    def expected_wait(self) -> float:
        """In seconds, at the pace that the line has lately moved."""
        # The two longest are left out, so that one slow start does not turn a crowd away.
        gaps = sorted(self._gaps.copy())[:-2]
        return len(self) * statistics.fmean(gaps) if gaps else 0.0


backlog = Backlog()
