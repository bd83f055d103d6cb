"""Following a turn from any point, wherever it runs. Every transport starts here."""

import asyncio
import itertools
from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing
from uuid import UUID

from django.db import DatabaseError
from django.utils.translation import gettext as _

from copilot.agent.events import Failure, TurnEnded
from copilot.conversations import lease
from copilot.conversations.frames import Frame, joined, load_frames
from copilot.conversations.models import Turn
from copilot.conversations.reads import reads_of
from copilot.conversations.redaction import Redactor
from copilot.turns import relay
from copilot.turns.feed import HEARTBEAT_SECONDS
from copilot.turns.running import running
from mcp_tools import Caller
from mcp_tools.policy.rights import Rights
from mcp_tools.runtime import in_database

POLLS_PER_QUERY = 5
POLLS_PER_HEARTBEAT = round(HEARTBEAT_SECONDS / relay.INTERVAL_SECONDS)


class Watcher:
    """A user following one of their turns. Make it where the database may be used."""

    def __init__(self, caller: Caller, turn: Turn, client_tools: Collection[str] = ()) -> None:
        self.turn, rights = turn, Rights(caller)
        run = running.get(turn.id)  # its row may be a step behind
        self._screen = Redactor(rights, run.reads if run else reads_of(rights, turn), client_tools)

    async def frames(self, after: int = 0) -> AsyncGenerator[list[Frame], None]:
        """As `follow` gives them, less what the user may not see."""
        async with aclosing(follow(self.turn, after)) as batches:
            async for frames in batches:
                yield self._screen.apply(frames)


async def follow(turn: Turn, after: int = 0) -> AsyncGenerator[list[Frame], None]:
    """Batches of the frames past `after`, up to `message_end`. An empty one means "still here".

    A reader that falls behind gets its text joined, which is what lets it catch up.
    """
    run = running.get(turn.id)
    source = run.feed.read(after) if run else _from_elsewhere(turn, after)
    async with aclosing(source):
        async for frames in source:
            yield joined(frames)


async def _from_elsewhere(turn: Turn, after: int) -> AsyncGenerator[list[Frame], None]:
    """From Redis as they come, and from the database, which has the last word."""
    after = max(after, turn.first_seq - 1)
    live = relay.Reader(turn.id)
    for poll in itertools.count():
        if poll % POLLS_PER_QUERY:
            frames, is_running = await live.read(after), True
        else:
            try:
                frames, is_running = await in_database(_stored, turn.id, after)
            except (DatabaseError, Turn.DoesNotExist):
                failure = Failure("interrupted", _("The rest of this answer could not be read."))
                frames = lease.numbered([failure, TurnEnded(str(turn.id))], after + 1)
        if frames or poll % POLLS_PER_HEARTBEAT == 1:
            yield frames
        if (frames and frames[-1].type == TurnEnded.type) or not is_running:
            return
        after = frames[-1].seq if frames else after
        await asyncio.sleep(relay.INTERVAL_SECONDS)


def _stored(turn_id: UUID, after: int) -> tuple[list[Frame], bool]:
    turn = Turn.objects.defer("events", "messages", "answer").get(pk=turn_id)
    turn = lease.end_if_abandoned(turn)
    if turn.last_seq <= after:
        return [], turn.is_running
    # Django would load the deferred field from a replica.
    events = Turn.objects.values_list("events", flat=True).get(pk=turn_id)
    return load_frames(events, after), turn.is_running
