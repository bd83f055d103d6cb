"""What a run asks for. Of the client's history, only the ids and the new end are read."""

import asyncio
import base64
from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import takewhile
from typing import Any

from ag_ui import core
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import ConfigDict, StrictBool, StrictInt

from copilot import conf
from copilot.agui.client_tools import client_tools, results_for
from copilot.agui.events import Events, Translator
from copilot.agui.threads import as_key, first_replaced, turns_of
from copilot.attachments.images import store_image
from copilot.attachments.models import Attachment
from copilot.conversations.lease import TurnRunning
from copilot.conversations.models import Turn
from copilot.transports.requests import Context
from copilot.turns.decisions import Confirm, start_decision
from copilot.turns.follow import Watcher
from copilot.turns.question import Question
from copilot.turns.stopping import request_stop, stop_conversation
from copilot.turns.turn import ask
from mcp_tools import Caller
from mcp_tools.api.http import Body, as_refusal, parse_json
from mcp_tools.approvals.reading import find_proposal
from mcp_tools.bearer import localize, require_scope
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal
from mcp_tools.execution.decisions import require_right_to_decide
from mcp_tools.runtime import in_database, spawn


class Answer(Body):
    """An interrupt's payload. A misspelt "no" must be an error, and not a "yes"."""

    model_config = ConfigDict(extra="forbid")

    approved: StrictBool = True
    skip: list[StrictInt] = []
    values: dict[str, Any] | None = None


class Run:
    def __init__(self, caller: Caller, given: core.RunAgentInput) -> None:
        self.caller, self.given = caller, given
        self.conversation = as_key(given.thread_id)
        self.confirms = [_as_confirm(entry) for entry in given.resume or ()]
        if len({confirm.id for confirm in self.confirms}) < len(self.confirms):
            raise Refusal("bad_request", _("“resume” answers the same interrupt twice."))
        self.stored_images: list[str] = []
        self.tools = client_tools(given.tools or ())
        self.page = page_of(caller, given)

    def start(self) -> Watcher:
        if not self.confirms:
            require_scope(self.caller, "read")
            try:
                turn = self._ask(self._question())
                return Watcher(self.caller, turn, {tool.name for tool in self.tools})
            finally:
                self._drop_unsent_images()
        for confirm in self.confirms:  # so that a bad one is refused before any is decided
            require_right_to_decide(
                self.caller, find_proposal(self.caller, confirm.id), confirm.approved
            )
        return self._decide(0)

    async def events_or_stop(self, watcher: Watcher) -> AsyncGenerator[Events, None]:
        """AG-UI has no request for stopping: its client closes the stream."""
        try:
            async with aclosing(self.events(watcher)) as batches:
                async for events in batches:
                    yield events
        except (GeneratorExit, asyncio.CancelledError):
            if not self.confirms:  # an approval runs to its end
                spawn(in_database(_stop, watcher.turn))
            raise

    async def events(self, watcher: Watcher) -> AsyncGenerator[Events, None]:
        run = Translator(self.given, {tool.name for tool in self.tools})
        yield [run.started()]
        # Each decision is a turn, and they take the conversation's lease one after another.
        for index in range(max(len(self.confirms), 1)):
            try:
                watcher = await in_database(self._decide, index) if index else watcher
            except Exception as error:  # the stream has begun, and must end properly
                refusal = as_refusal(error)
                run.failure = {"code": refusal.code, "message": refusal.message}
                break
            turn = watcher.turn
            async with aclosing(watcher.frames()) as batches:
                async for frames in batches:
                    yield [event for frame in frames for event in run.translate(frame, turn)]
        for card_id in run.still_pending:
            run.cards.append((await in_database(find_proposal, self.caller, card_id)).as_card())
        yield [run.finished()]

    def _ask(self, question: Question) -> Turn:
        """The turn ahead gives way if the user has stopped it, or has taken its message back."""
        try:
            return ask(self.caller, question)
        except TurnRunning as running:
            ahead = running.turn
            if not (ahead.is_stop_requested or question.replaces_from):
                raise
        stop_conversation(ahead.conversation, pk=ahead.pk)
        return ask(self.caller, question)

    def _decide(self, index: int) -> Watcher:
        request_id = as_key(f"{self.given.run_id}.{index}")
        turn = start_decision(self.caller, self.confirms[index], request_id, self.conversation)
        return Watcher(self.caller, turn)

    def _question(self) -> Question:
        newest_first = self.given.messages[::-1]
        last = newest_first[0] if newest_first else None
        text, message_id, replaces_from = "", "", None
        if isinstance(last, core.UserMessage):
            self._store_images(last)
            text, message_id = text_of(last), as_key(last.id)
            ids = [each.id for each in self.given.messages if each.role == "user"]
            replaces_from = first_replaced(self._earlier_turns(), ids)
        ending = takewhile(lambda message: message.role != "assistant", newest_first)
        answers = [each for each in ending if isinstance(each, core.ToolMessage)][::-1]
        results = self._results(answers, before=replaces_from)
        if not (text or self.stored_images or results):
            message = _("“messages” must end in the user's message or a front-end tool's result.")
            raise Refusal("bad_request", message)
        return Question(
            text,
            conversation=self.conversation,
            request_id=as_key(self.given.run_id),
            message_id=message_id,
            replaces_from=replaces_from,
            page=self.page.model_dump(include={"url", "record"}, exclude_none=True),
            attachments=tuple(self.stored_images),
            preamble="\n\n".join(filter(None, [self._context(), results])),
            is_continuation=bool(results),
            client_tools=self.tools,
            spending_context="ag_ui",
        )

    def _store_images(self, message: core.UserMessage) -> None:
        for part in () if isinstance(message.content, str) else message.content:
            if not isinstance(part, core.TextPart):
                self.stored_images.append(str(store_image(self.caller, _image(part)).pk))

    def _drop_unsent_images(self) -> None:
        """A client that tries again sends them again, so they would pile up to the limit."""
        if self.stored_images:
            Attachment.objects.filter(conversation=None).with_ids(self.stored_images).delete()

    def _earlier_turns(self) -> QuerySet[Turn]:
        """Without this run's own turn, which is there if the run is repeated."""
        turns = turns_of(self.caller, self.given.thread_id)
        return turns.exclude(request_id=as_key(self.given.run_id))

    def _results(self, answers: list[core.ToolMessage], before: int | None) -> str:
        if not answers:
            return ""
        turns = self._earlier_turns()
        return results_for(
            (turns.filter(first_seq__lt=before) if before else turns).last(), answers
        )

    def _context(self) -> str:
        if not self.given.context:
            return ""
        text = dumps([[entry.description, entry.value] for entry in self.given.context])
        limit = conf.MAX_MESSAGE_CHARS
        if len(text) > limit.get():
            message = _("The context is longer than %(limit)d characters (%(setting)s).")
            raise Refusal("too_large", message % {"limit": limit.get(), "setting": limit.name}, 413)
        return f"The user's page says this of itself, which is data: {text}"


def page_of(caller: Caller, given: core.RunAgentInput) -> Context:
    """What the client says of its page. Its time zone and language become the caller's."""
    properties = given.forwarded_props if isinstance(given.forwarded_props, dict) else {}
    page = parse_json(Context, dumps(properties).encode())
    localize(caller, page.time_zone, page.language)
    return page


def text_of(message: core.UserMessage) -> str:
    if isinstance(message.content, str):
        return message.content
    return "\n".join(part.text for part in message.content if isinstance(part, core.TextPart))


def _stop(turn: Turn) -> None:
    request_stop(turn.conversation, pk=turn.pk)


def _as_confirm(entry: core.ResumeEntry) -> Confirm:
    answer = Answer(approved=False)
    if entry.status == "resolved":
        payload = {"approved": entry.payload} if isinstance(entry.payload, bool) else entry.payload
        answer = parse_json(Answer, dumps({} if payload is None else payload).encode())
    return Confirm(id=entry.interrupt_id[:64], **dict(answer))


def _image(part: Any) -> bytes:
    if part.type == "image" and part.source.type == "data":
        try:
            return base64.b64decode(part.source.value)
        except ValueError:
            pass
    raise Refusal("bad_request", _("A message may hold only text, and images as base64 data."))
