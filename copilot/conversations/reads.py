"""What each turn read, so that it can be withheld from a user who has lost the right to it."""

import json
import threading
from dataclasses import dataclass, field
from typing import Self

from django.db import router

from copilot.conversations.models import Turn
from copilot.conversations.unrecorded import infer_reads
from mcp_tools.internals.batches import in_batches
from mcp_tools.policy.footprints import SCHEMA_TOOLS
from mcp_tools.policy.rights import Rights
from mcp_tools.tracing import Read

_lock = threading.Lock()


@dataclass
class TurnReads:
    own: set[Read] = field(default_factory=set)  # behind its results, blocks and cards
    inherited: set[Read] = field(default_factory=set)  # behind the history that its model had
    # Behind descriptions, which may name every table. Losing one withholds those results alone.
    schema: set[Read] = field(default_factory=set)

    @classmethod
    def load(cls, text: str) -> Self:
        parts = json.loads(text).items()
        return cls(**{name: {Read(*read) for read in reads} for name, reads in parts})

    def dump(self) -> str:
        parts = {name: sorted(reads) for name, reads in vars(self).items() if reads}
        return json.dumps(parts, separators=(",", ":"))

    @property
    def behind_prose(self) -> set[Read]:
        return self.own | self.inherited

    def add(self, tool: str, reads: set[Read]) -> None:
        # A new set, since tools add to it on their threads while the turn is being stored.
        with _lock:
            if tool in SCHEMA_TOOLS:
                self.schema = self.schema | reads
            else:
                self.own = self.own | reads


def reads_of(rights: Rights, turn: Turn) -> TurnReads:
    if not turn.reads:
        record_missing_reads(rights, turn.conversation_id)
        turn.refresh_from_db(using=router.db_for_write(Turn), fields=["reads"])
    return TurnReads.load(turn.reads)


def record_missing_reads(rights: Rights, conversation_id: int) -> None:
    """Work out, once, what the turns that version 0.1.0 stored in a conversation had read."""
    turns = Turn.objects.filter(conversation=conversation_id)
    earlier: set[Read] = set()
    for turn in in_batches(turns.only("reads", "first_seq"), 50, "first_seq"):
        reads = TurnReads.load(turn.reads) if turn.reads else TurnReads(inherited=set(earlier))
        if not turn.reads:
            with rights.caller.activated():
                for tool, found in infer_reads(rights, turns.get(pk=turn.pk)):
                    reads.add(tool, set(found))
            turns.filter(pk=turn.pk, reads="").update(reads=reads.dump())
        earlier |= reads.own
