"""The turns that this process is running, and what each has produced so far."""

import asyncio
import threading
from datetime import timedelta
from uuid import UUID

from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.events import Chip, Event, TextDelta
from copilot.agent.messages import Message
from copilot.conversations.frames import Frame
from copilot.conversations.models import Turn
from copilot.conversations.reads import TurnReads
from copilot.preferences.metering import LedgerMeter
from copilot.turns.feed import Feed
from mcp_tools import Caller
from mcp_tools.encoding import dumps_plain, to_json
from mcp_tools.errors import Refusal

# About what the wire adds to an event.
FRAME_BYTES = 64


class RunningTurn:
    def __init__(
        self, caller: Caller, turn: Turn, reads: TurnReads, messages: list[Message]
    ) -> None:
        self.caller, self.turn, self.reads, self.messages = caller, turn, reads, messages
        self.feed = Feed(turn.first_seq)
        self.meter: LedgerMeter | None = None
        self.follow_ups: tuple[Chip, ...] = ()
        self.ends_at = turn.created_at + timedelta(milliseconds=conf.REQUEST_DEADLINE_MS.get())
        self.timeout: asyncio.Timeout | None = None  # set while its work runs
        self.is_stopped = False
        self.storing = threading.Lock()  # so that an earlier state never overwrites a later one
        self.stored_at = 0.0  # by the monotonic clock
        self._bytes_left = conf.MAX_TURN_BYTES.get()

    def publish(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            data, size = {"text": event.text}, len(event.text.encode(errors="replace"))
        else:
            data = to_json(event.data())
            size = len(dumps_plain(data).encode(errors="replace"))
        # Servers buffer for a client that has stopped reading, so a turn's output is bounded.
        self._bytes_left -= size + FRAME_BYTES
        if self._bytes_left < 0:
            limit = conf.MAX_TURN_BYTES
            message = _("The answer is larger than %(limit)d bytes (%(setting)s). Ask for less.")
            raise Refusal("too_large", message % {"limit": limit.get(), "setting": limit.name})
        self.feed.publish(Frame(self.feed.next_seq, event.type, data))

    def stop(self) -> None:
        """Call it on the event loop."""
        if self.timeout and not self.timeout.expired():
            self.timeout.reschedule(0)
        self.is_stopped = True


running: dict[UUID, RunningTurn] = {}
