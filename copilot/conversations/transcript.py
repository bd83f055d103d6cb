from collections.abc import Callable
from typing import Any

from copilot.conversations import lease
from copilot.conversations.frames import joined, load_frames
from copilot.conversations.models import Conversation
from copilot.conversations.reads import reads_of
from copilot.conversations.screen import Screen
from mcp_tools import Caller
from mcp_tools.policy.rights import Rights

Entry = dict[str, Any]

# Each may bring the entries up to date, in place: a card's status, an answer's rating.
annotators: list[Callable[[Caller, list[Entry]], None]] = []


def transcript_of(caller: Caller, conversation: Conversation) -> list[Entry]:
    entries, rights = [], Rights(caller)
    for turn in conversation.turns.defer("messages", "answer").order_by("first_seq"):
        turn = lease.end_if_abandoned(turn)
        frames = Screen(rights, reads_of(rights, turn)).apply(joined(load_frames(turn.events)))
        entries.append(
            {
                "turnId": str(turn.id),
                "message": turn.message,
                "attachments": turn.attachments,
                "createdAt": turn.created_at,
                "events": [frame.as_json() for frame in frames],
            }
        )
    for annotate in annotators:
        annotate(caller, entries)
    return entries
