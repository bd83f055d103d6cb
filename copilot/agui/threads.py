"""How a client's thread and messages correspond to a conversation and its turns."""

import hashlib
import re
from collections.abc import Sequence

from django.db.models import QuerySet

from copilot.conversations.models import CONVERSATION_KEY, Conversation, Turn
from mcp_tools import Caller


def as_key(given: str) -> str:
    """A client's id as it is where that fits, and otherwise as its hash."""
    fits = len(given) <= 64 and re.fullmatch(CONVERSATION_KEY, given)
    return given if fits else hashlib.sha256(given.encode()).hexdigest()


def turns_of(caller: Caller, thread_id: str) -> QuerySet[Turn]:
    """The turns that the thread has now, oldest first."""
    own = Conversation.objects.of(caller).filter(key=as_key(thread_id))
    return Turn.objects.filter(conversation__in=own, is_replaced=False).order_by("first_seq")


def message_id_of(turn: Turn) -> str:
    """A question that came through another entrance goes by its turn's id."""
    return turn.message_id or str(turn.id)


def first_replaced(turns: QuerySet[Turn], message_ids: Sequence[str]) -> int | None:
    """The `seq` of the first turn that the client has taken back, given its user's messages.

    A client edits or regenerates by cutting its list, and sending what is left. One that sends
    only its newest message, under a new id, has taken nothing back.
    """
    *earlier, newest = map(as_key, message_ids)
    kept, has_kept, first_dropped = set(earlier), False, None
    for turn in turns.only("first_seq", "message_id"):
        if message_id_of(turn) == newest:
            return turn.first_seq
        if message_id_of(turn) in kept:
            has_kept, first_dropped = True, None
        elif has_kept and turn.message_id:
            first_dropped = first_dropped or turn.first_seq
    return first_dropped
