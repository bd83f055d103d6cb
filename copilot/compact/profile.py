"""The compact profile, as a `Model` that the ordinary loop runs."""

import uuid
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from functools import partial

from django.utils.translation import gettext as _

from copilot.agent.events import Notice, TextDelta
from copilot.agent.messages import (
    AssistantMessage,
    Message,
    Replay,
    ToolCall,
    ToolResult,
    UserMessage,
)
from copilot.agent.model import Completion, Model, ModelEvent, ModelRequest, ToolSpec
from copilot.compact import script
from copilot.compact.catalog import Catalog
from copilot.compact.drafts import UnusableDraft, shorthand
from copilot.compact.prompt import about_the_user
from copilot.compact.reading import MAX_QUESTION_CHARS, EarlierQuestion, Reading
from copilot.compact.steps import Script, StepResult, ToolRequest
from copilot.compact.words import stems
from copilot.verified import answering
from copilot.verified.matching import Matches
from mcp_tools import Caller
from mcp_tools.encoding import dumps
from mcp_tools.features import Feature
from mcp_tools.tools.base import ModelTool
from mcp_tools.tools.functions import FunctionTool
from mcp_tools.tracing import Read

AUTHOR = "compact"


def prepare(
    caller: Caller, question: str, history: Sequence[Message], verified: Matches
) -> Callable[[Model], Model]:
    """Call it off the event loop. What it returns wraps the model for this one turn."""
    # A small model can misread a message, so not even a low-risk write goes without a card.
    caller.confirms_every_write = True
    with caller.activated():
        if denial_reason := _denial_reason(caller, question):
            return lambda model: _Declining(denial_reason)
        reading = Reading(caller, question, _last_exchange(caller, history))
        reading.examples, reading.meanings = verified.sql_examples, verified.meanings(caller)
        if caller.on_read:
            caller.on_read(AUTHOR, _values_told(reading))
        brief = script.Brief(
            reading, about_the_user(caller), _writes(caller, reading), _actions(caller, reading)
        )
    return partial(CompactModel, brief)


class CompactModel:
    """Plays a turn's script to the loop. Only its drafts come from the model inside."""

    def __init__(self, brief: script.Brief, model: Model) -> None:
        self.brief, self.model = brief, model
        self._script: Script | None = None
        self._notices: list[Notice] = []

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        last = request.messages[-1]
        if self._script and isinstance(last, ToolResult):
            step = await self._script.asend(StepResult.of(last))
        else:
            self._script = script.answer(self.brief, self._ask, {t.name for t in request.tools})
            step = await anext(self._script)
        while self._notices:
            yield self._notices.pop(0)
        if isinstance(step, ToolRequest) and request.may_call_tools:
            call = ToolCall(f"call_{uuid.uuid4().hex[:12]}", step.tool, dumps(step.args))
            replay = Replay(AUTHOR, step.draft) if step.draft else None
            yield Completion(AssistantMessage(calls=(call,), replay=replay))
            return
        await self._script.aclose()
        text = step if isinstance(step, str) else script.cannot_work_it_out()
        yield TextDelta(text)
        yield Completion(AssistantMessage(text))

    async def _ask(self, request: ModelRequest) -> str:
        text = ""
        async with aclosing(self.model.stream(request)) as events:
            async for event in events:
                if isinstance(event, Notice):
                    self._notices.append(event)
                elif isinstance(event, Completion):
                    text = event.message.text
        return text


class _Declining:
    def __init__(self, text: str) -> None:
        self.text = text

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        yield TextDelta(self.text)
        yield Completion(AssistantMessage(self.text))


def _denial_reason(caller: Caller, question: str) -> str:
    if not caller.can(Feature.WRITE_SQL):
        message = _("This model answers only with SQL, which needs the permission %(name)s.")
        return message % {"name": Feature.WRITE_SQL.permission}
    if not (caller.access.tables and any(t.name == "query_db" for t in caller.access.tools)):
        return _("You do not have permission to query any data here.")
    if len(question) > MAX_QUESTION_CHARS:
        message = _("This model reads at most %(limit)d characters (COPILOT_PROFILE is compact).")
        return message % {"limit": MAX_QUESTION_CHARS}
    return ""


def _values_told(reading: Reading) -> set[Read]:
    """The columns whose stored values the model is given, and may repeat without any query."""
    told = [mention.attribute for group in reading.mentions for mention in group]
    told += [a for e in reading.focus for a in e.attributes.values() if reading.few_values(a)]
    return {Read("value", a.entity.table.db_name, a.column.name) for a in told if not a.choices}


def _last_exchange(caller: Caller, history: Sequence[Message]) -> EarlierQuestion | None:
    question, exchange = "", None
    for message in history:
        if isinstance(message, UserMessage):
            question = message.text
        replay = message.replay if isinstance(message, AssistantMessage) else None
        if replay and replay.author == AUTHOR:
            exchange = EarlierQuestion(question, replay.payload)
        elif sql := _verified_sql(message):
            with suppress(UnusableDraft):
                exchange = EarlierQuestion(question, shorthand(sql, Catalog(caller)))
    return exchange


def _verified_sql(message: Message) -> str | None:
    replay = message.replay if isinstance(message, AssistantMessage) else None
    return replay.payload if replay and replay.author == answering.AUTHOR else None


def _writes(caller: Caller, reading: Reading) -> dict[tuple[str, str], str]:
    names = {entity.table.model: name for name, entity in reading.catalog.entities.items()}
    return {
        (tool.verb, names[tool.manifest.model]): tool.wire_name
        for tool in caller.access.tools
        if isinstance(tool, ModelTool) and tool.risk != "read" and tool.manifest.model in names
    }


def _actions(caller: Caller, reading: Reading) -> list[ToolSpec]:
    """The host's functions that change something, where the message has their name's words."""
    return [
        ToolSpec(tool.wire_name, "", {"properties": {}} | tool.input_schema(caller))
        for tool in caller.access.tools
        if isinstance(tool, FunctionTool)
        and tool.risk != "read"
        and any(
            set(stems(name)) <= set(reading.words)
            for name in (tool.name.rpartition(".")[2], str(tool.label))
        )
    ]
