"""Following a turn from any point, wherever it runs. Every transport starts here."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from uuid import UUID

from django.db import DatabaseError
from django.utils.translation import gettext as _

from copilot.agent.events import Failure, TurnEnded
from copilot.conversations.models import Turn
from copilot.turns import lease
from copilot.turns.frames import Frame, joined, load_frames
from copilot.turns.running import running
from mcp_tools.runtime import in_database

logger = logging.getLogger("copilot")

POLL_SECONDS = 0.5


async def follow(turn: Turn, after: int = 0) -> AsyncGenerator[list[Frame], None]:
    """Batches of the frames past `after`, up to `message_end`. An empty one means "still here".

    A reader that falls behind gets its text joined, which is what lets it catch up.
    """
    task = running.get(turn.id)
    source = task.feed.read(after) if task else _from_elsewhere(turn, after)
    async with aclosing(source):
        async for frames in source:
            yield joined(frames)


async def _from_elsewhere(turn: Turn, after: int) -> AsyncGenerator[list[Frame], None]:
    while True:
        try:
            frames, is_running = await in_database(_stored, turn.id, after)
        except (DatabaseError, Turn.DoesNotExist):
            failure = Failure("interrupted", _("The rest of this answer could not be read."))
            yield lease.numbered([failure, TurnEnded(str(turn.id))], after + 1)
            return
        after = frames[-1].seq if frames else after
        yield frames
        if not is_running:
            return
        await asyncio.sleep(POLL_SECONDS)


def _stored(turn_id: UUID, after: int) -> tuple[list[Frame], bool]:
    turn = lease.end_if_abandoned(Turn.objects.defer("messages", "answer").get(pk=turn_id))
    return load_frames(turn.events, after), turn.is_running
