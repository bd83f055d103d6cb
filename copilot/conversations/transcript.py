from typing import Any

from django.db.models.functions import Length

from copilot.conversations import lease
from copilot.conversations.frames import joined, load_frames
from copilot.conversations.models import Conversation
from copilot.conversations.reads import reads_of
from copilot.conversations.redaction import Redactor
from mcp_tools import Caller
from mcp_tools.policy.rights import Rights

Entry = dict[str, Any]

# A turn with tables is a thousand times the size of one without, so a count is no bound.
PAGE_CHARS = 1_000_000


def transcript_page(
    caller: Caller, conversation: Conversation, before: int | None, limit: int
) -> tuple[list[Entry], int | None]:
    """The latest turns before a `seq`, oldest first, and the `before` of the page before them."""
    page, has_more = _page(conversation, before, limit)
    turns = conversation.turns.filter(first_seq__in=page).defer("messages", "answer")
    entries, rights = [], Rights(caller)
    for turn in turns.order_by("first_seq"):
        turn = lease.end_if_abandoned(turn)
        frames = Redactor(rights, reads_of(rights, turn)).apply(joined(load_frames(turn.events)))
        entries.append(
            {
                "turnId": str(turn.id),
                "message": turn.message,
                "attachments": turn.attachments,
                "createdAt": turn.created_at,
                "events": [frame.as_json() for frame in frames],
            }
        )
    return entries, page[-1] if has_more else None


def _page(conversation: Conversation, before: int | None, limit: int) -> tuple[list[int], bool]:
    """The `first_seq` of each turn that fits, newest first. The first one always does."""
    turns = conversation.turns.order_by("-first_seq")
    if before is not None:
        turns = turns.filter(first_seq__lt=before)
    page: list[int] = []
    room = PAGE_CHARS
    sizes = turns.values_list("first_seq", Length("events") + Length("message"))
    for first_seq, size in sizes[: limit + 1]:
        room -= size
        if len(page) == limit or (page and room < 0):
            return page, True
        page.append(first_seq)
    return page, False
