"""The compact profile, as a `Model` that the ordinary loop runs."""

import json
import time
import uuid
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.events import Notice, TextDelta, ToolFinished, ToolStarted
from copilot.agent.messages import (
    AssistantMessage,
    Message,
    Replay,
    ToolCall,
    ToolResult,
    UserMessage,
)
from copilot.agent.model import Completion, Model, ModelEvent, ModelRequest
from copilot.compact.catalog import Catalog
from copilot.compact.prompt import Prompt
from copilot.compact.script import Script, cannot_work_it_out
from copilot.compact.steps import DraftRequest, StepResult, Steps, ToolRequest
from copilot.providers import local
from copilot.verified import answering
from copilot.verified.matching import Matches, by_spelling
from mcp_tools import Caller
from mcp_tools.encoding import dumps
from mcp_tools.plain_words import plain_message
from mcp_tools.runtime import in_database

AUTHOR = "compact"
DRAFT_STEP = "draft_query"
MAX_QUESTION_CHARS = 1000
MAX_EXAMPLES = 2
MAX_EXAMPLE_CHARS = 400
# A small model copies an example even where it is unlike the question.
MIN_LIKENESS_OF_SPELLING, MIN_LIKENESS_OF_MEANING = 0.4, 0.7
# Of the turn's deadline. The rest is for the draft under way, and for running it.
SHARE_FOR_DRAFTS = 0.4


def example_scores(provider: str, question: str, wordings: list[str]) -> list[float]:
    """The local provider also compares meanings, and so finds an example in another language."""
    scores = by_spelling(question, wordings, MIN_LIKENESS_OF_SPELLING)
    for at, score in enumerate(local.likenesses(question, wordings) if provider == "local" else ()):
        if score >= MIN_LIKENESS_OF_MEANING:
            scores[at] = max(scores[at], score)
    return scores


def prepare(
    caller: Caller, provider: str, question: str, history: Sequence[Message], verified: Matches
) -> Callable[[Model], Model]:
    """Call it off the event loop. What it returns wraps the model for this one turn."""
    # A small model can misread a message, so not even a low-risk write goes without a card.
    caller.confirms_every_write = True
    hurries_at = time.monotonic() + conf.REQUEST_DEADLINE_MS.get() / 1000 * SHARE_FOR_DRAFTS
    with caller.activated():
        if denial_reason := _denial_reason(caller, question):
            return lambda model: _Declining(denial_reason)
        likenesses = local.likenesses if provider == "local" else None
        prompt, last = Prompt(Catalog(caller), question, likenesses), _last_memo(history)
        if caller.on_read:
            caller.on_read(AUTHOR, prompt.reads)
        short = [each for each in verified.sql_examples if len("".join(each)) <= MAX_EXAMPLE_CHARS]
        earlier = short[:MAX_EXAMPLES][::-1]
        earlier += [(last["question"], last["draft"])] if "draft" in last else []
        notes = [f"“{asked}” means: {meaning}" for asked, meaning in verified.meanings(caller)[:1]]
        script = Script(prompt, prompt.request(earlier, notes), hurries_at)
    chosen = last.get("readings", {}).get(question)
    steps = script.run_chosen(chosen, last["question"]) if chosen else script.answer()
    return partial(CompactModel, script, steps)


class CompactModel:
    """Plays a turn's script to the loop. Only its drafts come from the model inside."""

    def __init__(self, script: Script, steps: Steps[str], model: Model) -> None:
        self.script, self.steps, self.model = script, steps, model

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Any, None]:
        self.script.offered = {tool.name for tool in request.tools}
        last = request.messages[-1]
        heard: Any = StepResult.of(last) if isinstance(last, ToolResult) else None
        while isinstance(step := await in_database(self._advance, heard), DraftRequest):
            # A draft takes seconds, so the user sees it as a step.
            id, started_at = _new_id(), time.monotonic()
            yield ToolStarted(id, DRAFT_STEP, step.label, {})
            async with aclosing(self.model.stream(step.request)) as events:
                heard = Completion(AssistantMessage())
                async for event in events:
                    if isinstance(event, Notice):
                        yield event
                    elif isinstance(event, Completion):
                        heard = event
            ms = round((time.monotonic() - started_at) * 1000)
            yield ToolFinished(id, DRAFT_STEP, {}, ms, {}, True)
        replay = Replay(AUTHOR, dumps(self.script.memo)) if self.script.memo else None
        if isinstance(step, ToolRequest) and request.may_call_tools:
            call = ToolCall(_new_id(), step.tool, dumps(step.args))
            yield Completion(AssistantMessage(calls=(call,), replay=replay))
            return
        text = step if isinstance(step, str) else cannot_work_it_out()
        yield TextDelta(text)
        yield Completion(AssistantMessage(text, replay=replay))

    def _advance(self, heard: Any) -> DraftRequest | ToolRequest | str:
        with self.script.prompt.catalog.caller.activated():
            try:
                return self.steps.send(heard)
            except StopIteration as end:
                return str(end.value)


class _Declining:
    def __init__(self, text: str) -> None:
        self.text = text

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        yield TextDelta(self.text)
        yield Completion(AssistantMessage(self.text))


def _new_id() -> str:
    return f"call_{uuid.uuid4().hex[:12]}"


def _denial_reason(caller: Caller, question: str) -> str:
    if not caller.access.tables:
        return _("You do not have permission to query any data here.")
    if len(question) > MAX_QUESTION_CHARS:
        message = _("This model reads at most %(limit)d characters (COPILOT_PROFILE is compact).")
        return plain_message(caller, "too_large", message % {"limit": MAX_QUESTION_CHARS})
    return ""


def _last_memo(history: Sequence[Message]) -> dict[str, Any]:
    """The last query's question and draft, or the readings that were offered last."""
    question, memo = "", {}
    for message in history:
        if isinstance(message, UserMessage):
            question = message.text
        elif isinstance(message, AssistantMessage) and (replay := message.replay):
            if replay.author == AUTHOR and replay.payload.startswith("{"):
                memo = json.loads(replay.payload)
            elif replay.author in (AUTHOR, answering.AUTHOR):  # These hold the SQL alone.
                memo = {"question": question, "draft": replay.payload}
    return memo
