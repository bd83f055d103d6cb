"""Whether a turn may start: in this process, and for this user."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import router
from django.utils import timezone
from django.utils.translation import gettext as _

from copilot import conf
from copilot.conversations.models import Turn
from copilot.turns import shutdown
from copilot.turns.running import running
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.internals.statements import Select
from mcp_tools.runtime import release_connections
from mcp_tools.runtime.lag import Line, backlog
from mcp_tools.setting import Setting
from usage.quotas import rate

# So few turns finish in time even on a slow machine, where lag says nothing of the load.
ALWAYS_ADMITTED = 32
# Shares of the deadline. A turn waits once to start, and then at every step.
MAX_WAIT_TO_START = 1 / 10
MAX_LAG = 1 / 30
RETRY_AFTER_SECONDS = 2
POLL_SECONDS = 0.02

# One process works on one core, so starting more turns at once only delays those under way.
_starting = threading.Semaphore(4)
_waiting_to_start = Line()

_UNDER_WAY = Select(
    lambda user, now: Turn.objects.filter(
        conversation__user=user, status=Turn.Status.RUNNING, lease_expires_at__gt=now
    ).values_list("first_seq")
)


@contextmanager
def admitted() -> Iterator[None]:
    """Around the start of a turn. It raises a `Refusal` if the process could not finish it."""
    with in_line():
        if shutdown.has_begun.is_set() or not _catches_up():
            raise overloaded()
        if len(running) >= conf.TURNS_PER_PROCESS.get():
            raise busy(conf.TURNS_PER_PROCESS)
        yield


@contextmanager
def in_line() -> Iterator[None]:
    """Around database work that only a few requests should do at once."""
    with _waiting_to_start.joined():
        if not _starting.acquire(blocking=False):
            release_connections()
            # The places are held while the host's code runs, which may hang.
            if not _starting.acquire(timeout=_seconds(1)):
                raise overloaded()
        try:
            yield
        finally:
            _starting.release()


def is_overloaded(line: Line = _waiting_to_start) -> bool:
    """Whether a request that has just arrived at this line is better refused at once."""
    is_too_long = len(line) >= ALWAYS_ADMITTED and line.expected_wait > _seconds(MAX_WAIT_TO_START)
    return is_too_long or _is_behind()


def _catches_up() -> bool:
    """A request that has waited in line is held until there is room, and not sent away."""
    gives_up_at = time.monotonic() + _seconds(MAX_WAIT_TO_START)
    while _is_behind():
        if time.monotonic() > gives_up_at:
            return False
        release_connections()
        time.sleep(POLL_SECONDS)
    return True


def _is_behind() -> bool:
    return len(running) >= ALWAYS_ADMITTED and backlog.lag > _seconds(MAX_LAG)


def _seconds(share_of_deadline: float) -> float:
    return share_of_deadline * conf.REQUEST_DEADLINE_MS.get() / 1000


def overloaded() -> Refusal:
    message = _("The server cannot take another question just now. Try again shortly.")
    return Refusal("overloaded", message, 503, {"retryAfter": RETRY_AFTER_SECONDS})


def busy(limit: Setting[int]) -> Refusal:
    message = _("The server is answering all that it can (%(setting)s). Try again shortly.")
    details = {"retryAfter": RETRY_AFTER_SECONDS}
    return Refusal("busy", message % {"setting": limit.name}, 429, details)


def check_rate(caller: Caller) -> None:
    """Runs in the transaction that stores a question's turn, before the turn's row is there."""
    # This also holds the user's other questions back, so that the count below stays true.
    if wait := rate.count_turn(caller.user, max(conf.TURNS_PER_MINUTE.get(), 0)):
        text = _("You can send %(limit)d messages a minute (%(setting)s). Wait a moment.")
        raise _too_frequent(text, conf.TURNS_PER_MINUTE, wait)
    under_way = _UNDER_WAY.rows(router.db_for_write(Turn), caller.user, timezone.now())
    if 0 < conf.CONCURRENT_TURNS.get() <= len(under_way):
        text = _("You can have %(limit)d answers under way at once (%(setting)s). Let one end.")
        raise _too_frequent(text, conf.CONCURRENT_TURNS, 1)


def _too_frequent(text: str, limit: Setting[int], wait: int) -> Refusal:
    message = text % {"limit": limit.get(), "setting": limit.name}
    return Refusal("rate_limited", message, 429, {"retryAfter": wait})
