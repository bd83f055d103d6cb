"""Writing a running turn to the database. Each function is one visit to a database thread."""

import logging
import time
from collections.abc import Iterable
from contextlib import ExitStack

from django.utils import timezone

from copilot.conversations import lease
from copilot.conversations.frames import Frame
from copilot.conversations.models import Turn
from copilot.signals import turn_finished
from copilot.turns.running import RunningTurn

logger = logging.getLogger("copilot")


def save_step(run: RunningTurn) -> bool:
    """The turn so far, with its ledger rows. False if it no longer holds its lease."""
    if run.meter:
        run.meter.settle()
    with run.storing:
        return lease.save([_progress(run)]) == 1


def save_progress(runs: Iterable[RunningTurn]) -> None:
    """What these turns have shown, in one statement. Any that is storing itself is left out."""
    with ExitStack() as locks:
        unsaved = []
        for run in runs:
            if run.storing.acquire(blocking=False):
                locks.callback(run.storing.release)
                unsaved.append(_progress(run))
                run.stored_at = time.monotonic()
        lease.save(unsaved)


def save_end(run: RunningTurn, ending: list[Frame], status: str) -> bool:
    """The whole turn, which frees its conversation. False if it no longer held its lease."""
    turn = run.turn
    try:
        if run.meter:
            run.meter.settle()
    except Exception:  # the call's estimate stands, and the answer is no less whole
        logger.exception("A ledger row could not be corrected.", extra={"turn_id": str(turn.id)})
    with run.storing:
        progress = _progress(run)
        is_stored = lease.end(progress._replace(frames=[*progress.frames, *ending]), status)
    ms = round((timezone.now() - turn.created_at).total_seconds() * 1000)
    facts = {"turn_id": str(turn.id), "status": str(status), "ms": ms}
    logger.info("Turn %(turn_id)s %(status)s in %(ms)d ms.", facts, extra=facts)
    turn_finished.send_robust(Turn, caller=run.caller, turn=turn)
    return is_stored


def _progress(run: RunningTurn) -> lease.Progress:
    frames, messages = list(run.feed.frames), list(run.messages)
    # The turn goes on meanwhile. Its reads are taken last, so that they cover all that is stored.
    return lease.Progress(run.turn, frames, messages, run.reads.dump())
