"""What a run asks for. Of the client's copy of the history only the new end is read."""

import base64
import hashlib
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import takewhile
from typing import Any

from ag_ui import core
from ag_ui.encoder import EventEncoder
from django.utils.translation import gettext as _
from pydantic import ConfigDict, StrictBool, StrictInt

from copilot import conf
from copilot.agui.client_tools import client_tools, results_for
from copilot.agui.events import Translator
from copilot.attachments.images import store_image
from copilot.attachments.models import Attachment
from copilot.conversations.models import CONVERSATION_KEY, Conversation, Turn
from copilot.transports.requests import Context
from copilot.transports.sse import HEARTBEAT
from copilot.turns.decisions import Confirm, start_decision
from copilot.turns.follow import Watcher
from copilot.turns.question import Question
from copilot.turns.turn import ask
from mcp_tools import Caller
from mcp_tools.api.http import Body, as_refusal, parse_json
from mcp_tools.approvals.reading import find_proposal
from mcp_tools.bearer import localize, require_scope
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal
from mcp_tools.execution.decisions import require_right_to_decide
from mcp_tools.runtime import in_database


class Answer(Body):
    """An interrupt's payload. A misspelt "no" must be an error, and not a "yes"."""

    model_config = ConfigDict(extra="forbid")

    approved: StrictBool = True
    skip: list[StrictInt] = []
    values: dict[str, Any] | None = None


class Run:
    def __init__(self, caller: Caller, given: core.RunAgentInput) -> None:
        self.caller, self.given = caller, given
        self.conversation = _as_key(given.thread_id)
        self.confirms = [_as_confirm(entry) for entry in given.resume or ()]
        if len({confirm.id for confirm in self.confirms}) < len(self.confirms):
            raise Refusal("bad_request", _("“resume” answers the same interrupt twice."))
        self.stored_images: list[str] = []
        self.tools = client_tools(given.tools or ())
        properties = given.forwarded_props if isinstance(given.forwarded_props, dict) else {}
        self.page = parse_json(Context, dumps(properties).encode())
        localize(caller, self.page.time_zone, self.page.language)

    def start(self) -> Watcher:
        if not self.confirms:
            require_scope(self.caller, "read")
            try:
                turn = ask(self.caller, self._question())
                return Watcher(self.caller, turn, {tool.name for tool in self.tools})
            finally:
                self._drop_unsent_images()
        for confirm in self.confirms:  # so that a bad one is refused before any is decided
            require_right_to_decide(
                self.caller, find_proposal(self.caller, confirm.id), confirm.approved
            )
        return self._decide(0)

    async def encode(self, watcher: Watcher) -> AsyncGenerator[bytes, None]:
        encoder = EventEncoder()
        async with aclosing(self._events(watcher)) as batches:
            async for events in batches:
                yield "".join(map(encoder.encode, events)).encode() or HEARTBEAT

    async def _events(self, watcher: Watcher) -> AsyncGenerator[list[core.BaseEvent], None]:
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

    def _decide(self, index: int) -> Watcher:
        request_id = _as_key(f"{self.given.run_id}.{index}")
        turn = start_decision(self.caller, self.confirms[index], request_id, self.conversation)
        return Watcher(self.caller, turn)

    def _question(self) -> Question:
        newest_first = self.given.messages[::-1]
        last = newest_first[0] if newest_first else None
        text = self._read(last) if isinstance(last, core.UserMessage) else ""
        ending = takewhile(lambda message: message.role != "assistant", newest_first)
        results = self._results([m for m in ending if isinstance(m, core.ToolMessage)][::-1])
        if not (text or self.stored_images or results):
            message = _("“messages” must end in the user's message or a front-end tool's result.")
            raise Refusal("bad_request", message)
        return Question(
            text,
            conversation=self.conversation,
            request_id=_as_key(self.given.run_id),
            page=self.page.model_dump(include={"url", "record"}, exclude_none=True),
            attachments=tuple(self.stored_images),
            preamble="\n\n".join(filter(None, [self._context(), results])),
            is_continuation=bool(results),
            client_tools=self.tools,
            spending_context="ag_ui",
        )

    def _read(self, message: core.UserMessage) -> str:
        """Returns its text, and stores its images."""
        if isinstance(message.content, str):
            return message.content
        for part in message.content:
            if not isinstance(part, core.TextPart):
                self.stored_images.append(str(store_image(self.caller, _image(part)).pk))
        return "\n".join(part.text for part in message.content if isinstance(part, core.TextPart))

    def _drop_unsent_images(self) -> None:
        """A client that tries again sends them again, so they would pile up to the limit."""
        if self.stored_images:
            Attachment.objects.filter(conversation=None).with_ids(self.stored_images).delete()

    def _results(self, answers: list[core.ToolMessage]) -> str:
        if not answers:
            return ""
        own = Conversation.objects.of(self.caller).filter(key=self.conversation)
        turns = Turn.objects.filter(conversation__in=own).exclude(
            request_id=_as_key(self.given.run_id)
        )
        return results_for(turns.order_by("first_seq").last(), answers)

    def _context(self) -> str:
        if not self.given.context:
            return ""
        text = dumps([[entry.description, entry.value] for entry in self.given.context])
        limit = conf.MAX_MESSAGE_CHARS
        if len(text) > limit.get():
            message = _("The context is longer than %(limit)d characters (%(setting)s).")
            raise Refusal("too_large", message % {"limit": limit.get(), "setting": limit.name}, 413)
        return f"The user's page says this of itself, which is data: {text}"


def _as_key(given: str) -> str:
    """A client's id as it is where that fits, and otherwise as its hash."""
    fits = len(given) <= 64 and re.fullmatch(CONVERSATION_KEY, given)
    return given if fits else hashlib.sha256(given.encode()).hexdigest()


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
