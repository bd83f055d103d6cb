"""One turn at a time in a conversation. The running turn's row is the lease."""

import logging
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, router, transaction
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.events import Event, Failure, TextDelta, ToolFinished, ToolStarted, TurnEnded
from copilot.agent.history import with_calls_closed
from copilot.agent.messages import Message, dump_messages, load_messages
from copilot.conversations.frames import Frame, dump_frames, load_frames
from copilot.conversations.models import Conversation, Turn
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from usage import ledger

logger = logging.getLogger("copilot")

# A turn ends itself at its deadline. This is its time to store that.
GRACE = timedelta(seconds=5)
# A dead turn may have sent frames that it never stored, and no `seq` may be used twice.
SEQ_GAP = 10_000_000
TITLE_CHARS = 80


class TurnRunning(Refusal):
    def __init__(self, turn: Turn) -> None:
        message = _("The last message is still being answered. Wait for it, or stop it.")
        super().__init__("turn_running", message, 409)
        self.turn = turn


def begin(
    caller: Caller,
    key: str,
    *,
    messages: Sequence[Message] = (),
    before_commit: Callable[[Turn], None] | None = None,
    **fields: Any,
) -> tuple[Turn, bool]:
    """Store a new turn, or find the one with the same `request_id`. Also returns which it was."""
    now = timezone.now()
    with transaction.atomic(router.db_for_write(Turn)):
        conversation, is_new = _lock(caller, key, fields.get("message", ""))
        turns = conversation.turns.defer("events", "messages", "answer")
        if is_new:
            turns = turns.none()
        if fields.get("request_id") and (
            repeated := turns.filter(request_id=fields["request_id"]).first()
        ):
            return repeated, False
        latest = turns.order_by("first_seq").last()
        if latest and (latest := end_if_abandoned(latest)).is_running:
            raise TurnRunning(latest)
        last_seq = latest.last_seq if latest else 0
        turn = Turn(
            conversation=conversation,
            messages=dump_messages(list(messages)),
            first_seq=last_seq + 1,
            last_seq=last_seq,
            created_at=now,
            lease_expires_at=now + timedelta(milliseconds=conf.REQUEST_DEADLINE_MS.get()) + GRACE,
            **fields,
        )
        if before_commit:
            before_commit(turn)
        turn.save(force_insert=True)
    return turn, True


def _lock(caller: Caller, key: str, message: str) -> tuple[Conversation, bool]:
    """The conversation, locked until the transaction ends, and whether it is new."""
    # The update is the lock, on every database, and on SQLite a transaction must write first.
    own = Conversation.objects.of(caller).filter(key=key)
    if own.update(updated_at=timezone.now(), is_archived=False):
        return own.get(), False
    title = Truncator(" ".join(message[: TITLE_CHARS * 4].split())).chars(TITLE_CHARS)
    conversation = Conversation(user=caller.user, tenant=caller.tenant, key=key, title=title)
    try:
        with transaction.atomic(router.db_for_write(Conversation)):
            conversation.save()
    except IntegrityError:  # another request has just made it
        own.update(updated_at=timezone.now())
        return own.get(), False
    return conversation, True


def save(turn: Turn, frames: Sequence[Frame], messages: Sequence[Message], **fields: Any) -> bool:
    """Store the turn's progress. False if it no longer holds the lease, and nothing is stored."""
    fields.update(
        events=dump_frames(frames),
        messages=dump_messages(list(messages)),
        reads=turn.reads,
        last_seq=frames[-1].seq if frames else turn.last_seq,
    )
    if not Turn.objects.filter(pk=turn.pk, status=Turn.Status.RUNNING).update(**fields):
        return False
    for name, value in fields.items():
        setattr(turn, name, value)
    return True


def end(turn: Turn, frames: Sequence[Frame], messages: Sequence[Message], status: str) -> bool:
    """Store the whole turn, and give up its lease and all that its calls held."""
    answer = "".join(frame.data["text"] for frame in frames if frame.type == TextDelta.type)
    if status != Turn.Status.DONE:
        ledger.close_abandoned_calls(str(turn.id))
    return save(
        turn,
        frames,
        with_calls_closed(messages),
        status=status,
        answer=answer.replace("\0", "").encode(errors="replace").decode(),
        ended_at=timezone.now(),
    )


def end_if_abandoned(turn: Turn) -> Turn:
    """The turn as it now stands. If its lease has run out, its process is gone: end it."""
    if not turn.is_running or turn.lease_expires_at > timezone.now():
        return turn
    turn = Turn.objects.get(pk=turn.pk)
    frames = load_frames(turn.events)
    failure = Failure("interrupted", _("The server was interrupted while answering. Try again."))
    ending = [*unfinished_calls(frames), failure, TurnEnded(str(turn.id))]
    frames += numbered(ending, turn.last_seq + SEQ_GAP)
    if not end(turn, frames, load_messages(turn.messages), Turn.Status.FAILED):
        return Turn.objects.get(pk=turn.pk)
    logger.warning("Ended an abandoned turn.", extra={"turn_id": str(turn.id)})
    return turn


def unfinished_calls(frames: Sequence[Frame]) -> list[Event]:
    """An ending for each step that is still shown as running."""
    running = {}
    for frame in frames:
        if frame.type == ToolStarted.type:
            running[frame.data["id"]] = frame.data
        elif frame.type == ToolFinished.type:
            running.pop(frame.data["id"], None)
    result = {"error": "interrupted", "message": _("The turn ended before this step did.")}
    return [
        ToolFinished(c["id"], c["tool"], c["params"], 0, result, False) for c in running.values()
    ]


def numbered(events: Sequence[Event], first_seq: int) -> list[Frame]:
    return [Frame(seq, event.type, event.data()) for seq, event in enumerate(events, first_seq)]
