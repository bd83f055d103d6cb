"""A turn, from the request to the stored answer. Every entrance calls `ask`.

`ask` runs on the request's thread, and does all the database work that comes before the model.
The rest is a task on the process's event loop, which outlives the request. It visits the
database only to run a tool, to check the quota before a call, and to store.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.events import (
    BlockShown,
    Event,
    Failure,
    Notice,
    TextDelta,
    TurnEnded,
)
from copilot.agent.loop import Agent, Progress
from copilot.agent.messages import AssistantMessage, UserMessage
from copilot.agent.model import ModelError
from copilot.attachments.files import describe_files, tables_for
from copilot.attachments.images import images_among
from copilot.attachments.keeping import attach, find_attachments
from copilot.conversations import lease
from copilot.conversations.models import Turn
from copilot.conversations.reads import TurnReads
from copilot.discovery.tools import UseTool
from copilot.preferences.selection import plan_for
from copilot.signals import turn_started
from copilot.turns import admission, heartbeat, relay, retrying, shutdown, store
from copilot.turns.batching import TextBatcher
from copilot.turns.figures import check_figures
from copilot.turns.page_context import describe_page
from copilot.turns.question import Question, default_conversation
from copilot.turns.running import RunningTurn, running
from copilot.turns.snapshot import Snapshot, load_snapshot, prefetched
from copilot.turns.telemetry import observe_turn
from copilot.verified.answering import answer_from_spec
from mcp_tools import Caller
from mcp_tools.encoding import to_json
from mcp_tools.errors import Refusal
from mcp_tools.plain_words import log_detail
from mcp_tools.runtime import in_database, spawn

logger = logging.getLogger("copilot")

Work = AsyncGenerator[Progress, None]


def ask(caller: Caller, question: Question) -> Turn:
    """Store the question and start its turn. A repeated `request_id` gives the earlier turn."""
    question.check_length()
    with admission.admitted(), prefetched(caller):
        plan = plan_for(caller)
        attachments = find_attachments(caller, question.attachments)
        images = images_among(attachments, sees_images=plan.sees_images)
        files = describe_files(attachments, is_compact=plan.profile == "compact")
        reads = TurnReads()
        caller.on_read = reads.add
        preambles = filter(None, [describe_page(caller, question.page), files, question.preamble])
        message = UserMessage(question.text, "\n\n".join(preambles), images)

        def before_commit(turn: Turn) -> None:
            admission.check_rate(caller)
            if question.replaces_from:
                turn.conversation.replace_from(question.replaces_from)
            attach(attachments, turn.conversation)

        turn, is_new = lease.begin(
            caller,
            question.conversation or default_conversation(caller),
            messages=[message],
            before_commit=before_commit,
            reads=reads.dump(),
            message=question.text,
            request_id=question.request_id,
            message_id=question.message_id,
            attachments=list(question.attachments),
        )
        if is_new:
            caller.get_files = partial(tables_for, caller, turn.conversation_id)
            run = register(RunningTurn(caller, turn, reads, [message]))
            try:
                work = _answer(run, load_snapshot(run, question, plan))
            except Exception as error:  # the question is stored, so its turn must tell of this
                work = _raise(error)
            spawn(run_to_end(run, work))
    return turn


def register(run: RunningTurn) -> RunningTurn:
    """From here on, the turn that `lease.begin` has stored keeps its lease and can be followed."""
    running[run.turn.id] = run
    heartbeat.ensure_running()
    turn_started.send_robust(Turn, caller=run.caller, turn=run.turn)
    return run


async def _answer(run: RunningTurn, snapshot: Snapshot) -> Work:
    if snapshot.has_written:
        yield retrying.notice()
    if snapshot.verified and (
        steps := await answer_from_spec(
            snapshot.toolbox, snapshot.verified, snapshot.limits.result_chars
        )
    ):
        for step in steps:
            yield step
        return
    model = snapshot.adapt(TextBatcher(snapshot.plan.connect(snapshot.meter)))
    agent = Agent(model, snapshot.toolbox, snapshot.system, snapshot.limits)
    async with aclosing(agent.run(snapshot.messages)) as progress:
        async for item in progress:
            yield item
    if warning := await _check_figures(run, snapshot):
        yield warning


async def run_to_end(run: RunningTurn, work: Work) -> None:
    """Whatever happens on the way, the turn is stored and its stream ends with `message_end`."""
    translation.activate(run.caller.language)
    timezone.activate(run.caller.time_zone)
    relay.ensure_publishing()
    try:
        with observe_turn(run):
            await _end(run, await _work_until_deadline(run, work))
    finally:
        del running[run.turn.id]


async def _work_until_deadline(run: RunningTurn, work: Work) -> Event | None:
    """Returns what cut the work short, if anything did."""
    allowed = 0 if run.is_stopped else (run.ends_at - timezone.now()).total_seconds()
    timeout = asyncio.timeout(allowed)
    try:
        async with timeout as run.timeout, aclosing(work):
            await _record(run, work)
    except ModelError as error:
        return Failure(error.code, error.message)
    except Refusal as refusal:
        return Failure(refusal.code, refusal.message, to_json(refusal.details))
    except Exception:
        if timeout.expired():
            return _why_cut_short(run)
        logger.exception("A turn failed.", extra={"turn_id": str(run.turn.id)})
        return Failure("server_error", _("Something went wrong on the server. Try again."))
    finally:
        run.timeout = None
    return None


async def _record(run: RunningTurn, work: Work) -> None:
    """The heartbeat stores what is shown. A write, or a card for one, cannot wait for it."""
    must_save = False  # after each message of the step under way
    async for item in work:
        if isinstance(item, Event):
            run.publish(item)
            must_save |= isinstance(item, BlockShown)
        elif isinstance(item, tuple):
            run.follow_ups = item
        else:
            run.messages.append(item)
            if isinstance(item, AssistantMessage):
                must_save = _may_write(run.caller, item)
            if must_save and not await in_database(store.save_step, run):
                raise Refusal("interrupted", _("This turn was ended elsewhere."))


async def _end(run: RunningTurn, cause: Event | None) -> None:
    status, ending = Turn.Status.DONE, []
    if isinstance(cause, Failure):
        log_detail(run.caller, cause.code, cause.message)
    if cause:
        status = Turn.Status.FAILED if isinstance(cause, Failure) else Turn.Status.STOPPED
        ending = [*lease.unfinished_calls(run.feed.frames), cause]
    if run.meter and run.meter.calls:
        ending.append(run.meter.total())
    ending.append(TurnEnded(str(run.turn.id), run.follow_ups))
    frames = lease.numbered(ending, run.feed.next_seq)
    try:
        # Stored before it is told, so that a client's next message finds the lease free.
        is_stored = await in_database(store.save_end, run, frames, status)
    except Exception:
        logger.exception("A turn could not be stored.", extra={"turn_id": str(run.turn.id)})
        is_stored = False
    if not is_stored:
        unsaved = Failure("not_stored", _("This answer could not be saved."))
        frames = lease.numbered([*ending[:-1], unsaved, ending[-1]], run.feed.next_seq)
    run.feed.publish(*frames)


def _may_write(caller: Caller, reply: AssistantMessage) -> bool:
    names = [call.name for call in reply.calls]
    tools = filter(None, map(caller.access.named, names))
    return UseTool.name in names or any(tool.risk != "read" for tool in tools)


async def _check_figures(run: RunningTurn, snapshot: Snapshot) -> Notice | None:
    frames = run.feed.frames
    texts = (frame.data["text"] for frame in frames if frame.type == TextDelta.type)
    if not any(map(str.isdigit, "".join(texts))):
        return None
    # Off the loop, as its time grows with the results.
    return await in_database(check_figures, run.caller, frames, snapshot.messages)


def _why_cut_short(run: RunningTurn) -> Event:
    if shutdown.has_begun.is_set():
        return lease.interruption()
    if run.is_stopped:
        return Notice("stopped", _("Stopped."))
    limit = conf.REQUEST_DEADLINE_MS
    message = _("The answer took longer than %(ms)d ms (%(setting)s). Try again, or ask for less.")
    return Failure("timeout", message % {"ms": limit.get(), "setting": limit.name})


async def _raise(error: Exception) -> Work:
    raise error
    yield
