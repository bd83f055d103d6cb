"""One turn at a time in a conversation. The running turn's row is the lease."""

import logging
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db import IntegrityError, router, transaction
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from copilot.agent.events import Event, Failure, TextDelta, ToolFinished, ToolStarted, TurnEnded
from copilot.agent.messages import Message, dump_messages, load_messages
from copilot.agent.trimming import with_calls_closed
from copilot.conversations.frames import Frame, dump_frames, load_frames
from copilot.conversations.models import Conversation, Turn
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.internals.statements import insert, update, update_each
from usage import ledger

logger = logging.getLogger("copilot")

# A turn's process renews its lease every second, so this long after a crash it is free.
DURATION = timedelta(seconds=7)
# A dead turn may have sent frames that it never stored, and no `seq` may be used twice.
SEQ_GAP = 10_000_000
TITLE_CHARS = 80
RUNNING = Turn.Status.RUNNING


class TurnRunning(Refusal):
    def __init__(self, turn: Turn) -> None:
        message = _("The last message is still being answered. Wait for it, or stop it.")
        super().__init__("turn_running", message, 409)
        self.turn = turn


class Progress(NamedTuple):
    """A turn as far as it has come."""

    turn: Turn
    frames: Sequence[Frame]
    messages: Sequence[Message]
    reads: str

    def columns(self) -> dict[str, Any]:
        return {
            "events": dump_frames(self.frames),
            "messages": dump_messages(list(self.messages)),
            "reads": self.reads,
            "last_seq": self.frames[-1].seq if self.frames else self.turn.last_seq,
        }


def begin(caller: Caller, key: str, **fields: Any) -> tuple[Turn, bool]:
    """Store a new turn, or find the one with the same `request_id`. Also returns which it was."""
    try:
        return _begin(caller, key, **fields)
    except IntegrityError:  # another request has just made the conversation
        return _begin(caller, key, **fields)


def _begin(
    caller: Caller,
    key: str,
    *,
    messages: Sequence[Message] = (),
    before_commit: Callable[[Turn], None] | None = None,
    **fields: Any,
) -> tuple[Turn, bool]:
    now = timezone.now()
    with transaction.atomic(router.db_for_write(Turn)):
        conversation, is_new = _lock(caller, key, fields.get("message", ""))
        latest = None
        if not is_new:
            turns = conversation.turns.defer("events", "messages", "answer")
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
            lease_expires_at=timezone.now() + DURATION,
            **fields,
        )
        if before_commit:
            before_commit(turn)
        insert(turn)
    return turn, True


def _lock(caller: Caller, key: str, message: str) -> tuple[Conversation, bool]:
    """The conversation, locked until the transaction ends, and whether it is new."""
    # The update is the lock, on every database, and on SQLite a transaction must write first.
    own = {"user": caller.user.pk, "tenant": caller.tenant, "key": key}
    if update(Conversation, {"updated_at": timezone.now(), "is_archived": False}, **own):
        return Conversation.objects.using(router.db_for_write(Conversation)).get(**own), False
    title = Truncator(" ".join(message[: TITLE_CHARS * 4].split())).chars(TITLE_CHARS)
    return insert(Conversation(user=caller.user, tenant=caller.tenant, key=key, title=title)), True


def renew(turn_ids: Sequence[UUID]) -> None:
    held = Turn.objects.filter(pk__in=turn_ids, status=RUNNING)
    held.update(lease_expires_at=timezone.now() + DURATION)


def save(turns: Sequence[Progress]) -> int:
    """Store those that still hold their lease, and return how many did."""
    if not turns:
        return 0
    updates = [(each.columns(), {"id": each.turn.pk, "status": RUNNING}) for each in turns]
    with transaction.atomic(router.db_for_write(Turn)):
        stored = update_each(Turn, updates)
    for progress, (columns, _held) in zip(turns, updates, strict=True):
        progress.turn.last_seq = columns["last_seq"]
    return stored


def end(progress: Progress, status: str, **conditions: Any) -> bool:
    """Store the whole turn, and give up its lease and all that its calls held."""
    turn = progress.turn
    answer = "".join(f.data["text"] for f in progress.frames if f.type == TextDelta.type)
    columns = progress._replace(messages=with_calls_closed(progress.messages)).columns() | {
        "status": status,
        "answer": answer.replace("\0", "").encode(errors="replace").decode(),
        "ended_at": timezone.now(),
    }
    if not update(Turn, columns, id=turn.pk, status=RUNNING, **conditions):
        return False
    vars(turn).update(columns)
    if status != Turn.Status.DONE:
        ledger.close_abandoned_calls(str(turn.id))
    return True


def end_if_abandoned(turn: Turn) -> Turn:
    """End the turn if its lease has run out, since its process is then gone. Return it."""
    if not turn.is_running or turn.lease_expires_at > timezone.now():
        return turn
    expired_at, turn = turn.lease_expires_at, Turn.objects.get(pk=turn.pk)
    frames = load_frames(turn.events)
    frames += interrupted_ending(turn, frames, turn.last_seq + 1)
    progress = Progress(turn, frames, load_messages(turn.messages), turn.reads)
    # Its process may have renewed the lease since the row was read.
    if not end(progress, Turn.Status.FAILED, lease_expires_at=expired_at):
        return Turn.objects.get(pk=turn.pk)
    logger.warning("Ended an abandoned turn.", extra={"turn_id": str(turn.id)})
    return turn


def interrupted_ending(turn: Turn, frames: Sequence[Frame], next_seq: int) -> list[Frame]:
    ending = [*unfinished_calls(frames), interruption(), TurnEnded(str(turn.id))]
    return numbered(ending, next_seq + SEQ_GAP)


def interruption() -> Failure:
    return Failure("interrupted", _("The server was interrupted while answering. Try again."))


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
