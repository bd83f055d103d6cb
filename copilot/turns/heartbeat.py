"""Once a second, for all of a process's turns: renew their leases, store their text, and stop them.

It has a thread of its own, so that a busy event loop does not make a living turn look dead.
"""

import logging
import threading
import time
from operator import attrgetter
from uuid import UUID

from django.db import router
from django.utils import timezone

from copilot.conversations import lease
from copilot.conversations.models import Turn
from copilot.turns import store
from copilot.turns.running import RunningTurn, running
from mcp_tools.auth.models import Token
from mcp_tools.runtime import in_database, release_connections, spawn
from mcp_tools.runtime.loop import get_loop
from usage import ledger

logger = logging.getLogger("copilot")

INTERVAL_SECONDS = 1.0
CROWD = 100

_lock = threading.Lock()
_thread: threading.Thread | None = None


def ensure_running() -> None:
    """Start the thread unless it is already running. It ends with the last turn."""
    global _thread
    with _lock:
        if _thread is None or not _thread.is_alive():  # a thread does not survive a fork
            _thread = threading.Thread(target=_keep_beating, name="copilot-heartbeat", daemon=True)
            _thread.start()


def _keep_beating() -> None:
    global _thread
    while True:
        # A turn that is over within a beat needs none.
        earlier = list(running)
        time.sleep(INTERVAL_SECONDS)
        with _lock:
            if not running:
                _thread = None
                return
        try:
            if runs := [run for turn_id in earlier if (run := running.get(turn_id))]:
                _beat(runs)
        except Exception as error:
            logger.warning("The turns' heartbeat failed: %s", type(error).__name__)
        finally:
            release_connections()


def _beat(runs: list[RunningTurn]) -> None:
    now = timezone.now()
    # A turn that hangs past its deadline loses its lease, like one whose process is gone.
    in_time = [run for run in runs if run.ends_at > now]
    lease.renew([run.turn.id for run in in_time])
    meters = [run.meter for run in in_time if run.meter]
    ledger.extend_holds([meter.bill for meter in meters], now + lease.DURATION)
    wanted = _still_wanted(runs)
    for run in runs:
        if run.turn.id not in wanted:
            get_loop().call_soon_threadsafe(run.stop)
    store.save_progress(_due_to_be_stored(runs))
    for meter in meters:
        if meter.has_unsettled_calls:
            spawn(in_database(meter.settle))  # not here, since it may run the host's receivers


def _due_to_be_stored(runs: list[RunningTurn]) -> list[RunningTurn]:
    """Storing is most of a beat's work, so in a crowd each turn is stored at every other beat."""
    unsaved = [run for run in runs if run.feed.next_seq - 1 > run.turn.last_seq]
    if len(unsaved) <= CROWD:
        return unsaved
    return sorted(unsaved, key=attrgetter("stored_at"))[: (len(unsaved) + 1) // 2]


def _still_wanted(runs: list[RunningTurn]) -> set[UUID]:
    """Not stopped, neither deleted nor ended by someone else, and not asked by a revoked token."""
    tokens = {run.turn.id: run.caller.token for run in runs}
    live = Token.objects.using(router.db_for_write(Token)).filter(
        pk__in={t.pk for t in tokens.values() if t}, revoked_at=None
    )
    in_force = set(live.values_list("pk", flat=True))
    allowed = [turn_id for turn_id, t in tokens.items() if t is None or t.pk in in_force]
    turns = Turn.objects.filter(pk__in=allowed, status=Turn.Status.RUNNING)
    return set(turns.filter(is_stop_requested=False).values_list("pk", flat=True))
