"""Running a stored turn to a proper end, whatever happens on the way."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.events import Chip, Event, Failure, Notice, TextDelta, TurnEnded
from copilot.agent.loop import Progress
from copilot.agent.messages import AssistantMessage, Message, ToolResult, load_messages
from copilot.agent.model import ModelError
from copilot.conversations import lease
from copilot.conversations.frames import Frame
from copilot.conversations.models import Turn
from copilot.conversations.reads import TurnReads
from copilot.discovery.tools import UseTool
from copilot.preferences.metering import LedgerMeter
from copilot.signals import turn_finished, turn_started
from copilot.turns import relay, stopping
from copilot.turns.feed import Feed
from copilot.turns.running import keep_up, running
from mcp_tools import Caller
from mcp_tools.encoding import dumps_plain, to_json
from mcp_tools.errors import Refusal
from mcp_tools.runtime import in_database, spawn

logger = logging.getLogger("copilot")

Work = Callable[["TurnTask"], AsyncGenerator[Progress, None]]

# About what the wire adds to a piece of text.
FRAME_BYTES = 64


def start(caller: Caller, turn: Turn, reads: TurnReads, work: Work) -> None:
    """Run `work` for a turn that `lease.begin` has just stored. It outlives the request."""
    task = running[turn.id] = TurnTask(caller, turn, reads, work)
    turn_started.send_robust(Turn, caller=caller, turn=turn)
    spawn(task.run())


class TurnTask:
    def __init__(self, caller: Caller, turn: Turn, reads: TurnReads, work: Work) -> None:
        self.caller, self.turn, self.reads, self.work = caller, turn, reads, work
        self.feed = Feed(turn.first_seq)
        self.messages = load_messages(turn.messages)
        self.meter: LedgerMeter | None = None
        self._follow: tuple[Chip, ...] = ()
        self._bytes_left = conf.MAX_TURN_BYTES.get()
        self._calls_open = 0
        self._deadline: asyncio.Timeout | None = None
        self._is_stopped = False

    def stop(self) -> None:
        """Call it on the event loop."""
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(0)
        self._is_stopped = True

    async def run(self) -> None:
        translation.activate(self.caller.language)
        timezone.activate(self.caller.time_zone)
        keep_up(stopping.watch)
        if conf.REDIS_URL.get():
            keep_up(relay.publish)
        try:
            await self._end(await self._work_until_deadline())
        finally:
            del running[self.turn.id]

    async def _work_until_deadline(self) -> Event | None:
        """Returns what cut the work short, if anything did."""
        allowed = (self.turn.lease_expires_at - lease.GRACE - timezone.now()).total_seconds()
        deadline = asyncio.timeout(0 if self._is_stopped else allowed)
        try:
            async with deadline as self._deadline, aclosing(self.work(self)) as progress:
                async for item in progress:
                    await self._take(item)
        except ModelError as error:
            return Failure(error.code, error.message)
        except Refusal as refusal:
            return Failure(refusal.code, refusal.message, to_json(refusal.details))
        except Exception:
            if deadline.expired():
                return Notice("stopped", _("Stopped.")) if self._is_stopped else _too_slow()
            logger.exception("A turn failed.", extra={"turn_id": str(self.turn.id)})
            return Failure("server_error", _("Something went wrong on the server. Try again."))
        finally:
            self._deadline = None
        return None

    async def _take(self, item: Progress) -> None:
        if isinstance(item, Event):
            self._publish(item)
        elif isinstance(item, tuple):
            self._follow = item
        else:
            self.messages.append(item)
            if self._is_worth_saving(item) and not await in_database(
                self._save, list(self.feed.frames), list(self.messages)
            ):
                raise Refusal("interrupted", _("This turn was ended elsewhere."))

    def _is_worth_saving(self, message: Message) -> bool:
        """Before tools that may write, and after a step's last result."""
        if isinstance(message, ToolResult):
            self._calls_open -= 1
            return self._calls_open == 0
        if not isinstance(message, AssistantMessage):
            return False
        self._calls_open = len(message.calls)
        tools = (self.caller.access.named(call.name) for call in message.calls)
        return any(tool and tool.risk != "read" for tool in tools) or any(
            call.name == UseTool.name for call in message.calls
        )

    def _publish(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            data, size = {"text": event.text}, len(event.text)
        else:
            data = to_json(event.data())
            size = len(dumps_plain(data))
        # Servers buffer for a client that has stopped reading, so a turn's output is bounded.
        self._bytes_left -= size + FRAME_BYTES
        if self._bytes_left < 0:
            limit = conf.MAX_TURN_BYTES
            message = _("The answer is larger than %(limit)d bytes (%(setting)s). Ask for less.")
            raise Refusal("too_large", message % {"limit": limit.get(), "setting": limit.name})
        self.feed.publish(Frame(self.feed.next_seq, event.type, data))

    async def _end(self, cause: Event | None) -> None:
        status = Turn.Status.DONE
        ending = []
        if cause:
            status = Turn.Status.FAILED if isinstance(cause, Failure) else Turn.Status.STOPPED
            ending = [*lease.unfinished_calls(self.feed.frames), cause]
        if self.meter and self.meter.calls:
            ending.append(self.meter.total())
        ending.append(TurnEnded(str(self.turn.id), self._follow))
        frames = lease.numbered(ending, self.feed.next_seq)
        try:
            # Stored before it is told, so that a client's next message finds the lease free.
            await in_database(self._store, [*self.feed.frames, *frames], status)
        except Exception:
            logger.exception("A turn could not be stored.", extra={"turn_id": str(self.turn.id)})
            unsaved = Failure("not_stored", _("This answer could not be saved."))
            frames = lease.numbered([*ending[:-1], unsaved, ending[-1]], self.feed.next_seq)
        self.feed.publish(*frames)

    def _save(self, frames: list[Frame], messages: list[Message]) -> bool:
        self.turn.reads = self.reads.dump()
        return lease.save(self.turn, frames, messages)

    def _store(self, frames: list[Frame], status: str) -> None:
        self.turn.reads = self.reads.dump()
        lease.end(self.turn, frames, self.messages, status)
        ms = round((timezone.now() - self.turn.created_at).total_seconds() * 1000)
        facts = {"turn_id": str(self.turn.id), "status": str(status), "ms": ms}
        logger.info("Turn %(turn_id)s %(status)s in %(ms)d ms.", facts, extra=facts)
        turn_finished.send_robust(Turn, caller=self.caller, turn=self.turn)


def _too_slow() -> Failure:
    limit = conf.REQUEST_DEADLINE_MS
    message = _("The answer took longer than %(ms)d ms (%(setting)s). Try again, or ask for less.")
    return Failure("timeout", message % {"ms": limit.get(), "setting": limit.name})
