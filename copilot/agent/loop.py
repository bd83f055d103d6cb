"""Ask the model, run the tools that it calls, and repeat until it answers."""

import time
from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from django.utils.translation import gettext as _

from copilot.agent.events import (
    BlockShown,
    Chip,
    Event,
    Notice,
    TextDelta,
    ToolFinished,
    ToolStarted,
)
from copilot.agent.messages import AssistantMessage, Message, ToolCall, ToolResult
from copilot.agent.model import Completion, Model, ModelError, ModelRequest
from copilot.agent.tools import ToolReply, Tools, arguments_of, capped
from copilot.agent.trimming import trimmed

MAX_SAME_FAILURES = 3

# What the audience sees, what the history keeps, and what the user might ask next.
Progress = Event | Message | tuple[Chip, ...]


@dataclass(frozen=True)
class Limits:
    steps: int
    tokens: int
    calls_per_step: int
    result_chars: int
    history_chars: int


class Agent:
    """One turn. Its deadline is its owner's, who cancels it."""

    def __init__(self, model: Model, tools: Tools, system: str, limits: Limits) -> None:
        self.model, self.tools, self.system, self.limits = model, tools, system, limits
        self.failures: Counter[tuple[str, str]] = Counter()
        self.has_shown_something = False
        self.is_done = False

    async def run(self, history: Sequence[Message]) -> AsyncGenerator[Progress, None]:
        messages = list(history)
        for step in range(1, self.limits.steps + 1):
            is_stuck = max(self.failures.values(), default=0) >= MAX_SAME_FAILURES
            is_last = is_stuck or step == self.limits.steps
            if is_stuck:
                yield Notice("repeated_failure", _("The same step kept failing, so I stopped."))
            elif is_last and step > 1:
                yield Notice("step_limit", _("I ran out of steps, so this may be incomplete."))

            async with aclosing(self._step(messages, is_last)) as progress:
                async for item in progress:
                    if isinstance(item, Message):
                        messages.append(item)
                    elif isinstance(item, BlockShown):
                        self.has_shown_something = True
                    yield item
            if self.is_done:
                return

    async def _step(self, history: list[Message], is_last: bool) -> AsyncGenerator[Progress, None]:
        messages = trimmed(history, self.limits.history_chars)
        request = ModelRequest(
            self.system, messages, self.limits.tokens, self.tools.specs, may_call_tools=not is_last
        )
        completion = None
        async with aclosing(self.model.stream(request)) as stream:
            async for event in stream:
                if isinstance(event, Event):
                    yield event
                elif isinstance(event, Completion):
                    completion = event
        if completion is None:
            raise ModelError("provider_error", _("The model's answer broke off. Try again."))
        if completion.stop == "length":
            yield Notice("answer_cut", _("The answer reached its length limit and was cut short."))

        reply = completion.message
        if is_last or not reply.calls:
            self.is_done = True
            for item in self._conclude(reply, is_last):
                yield item
            return
        yield reply
        for index, call in enumerate(reply.calls):
            async with aclosing(self._call(call, index)) as progress:
                async for item in progress:
                    yield item

    def _conclude(self, reply: AssistantMessage, is_last: bool) -> list[Progress]:
        if reply.text.strip():
            # Calls made on the last step are never run, so the history must not hold them.
            return [AssistantMessage(reply.text) if reply.calls else reply]
        if self.has_shown_something:
            return []
        if not is_last:
            raise ModelError("empty_answer", _("The model gave no answer. Try again."))
        apology = _("I could not work that out. Try asking in other words, or one part at a time.")
        return [TextDelta(apology), AssistantMessage(apology)]

    async def _call(self, call: ToolCall, index: int) -> AsyncGenerator[Progress, None]:
        args = arguments_of(call)
        name, label, shown = await self.tools.identify(call.name, args)
        yield ToolStarted(call.id, name, label, shown)
        started_at = time.monotonic()
        if index < self.limits.calls_per_step:
            reply = await self.tools.call(call.id, call.name, args)
        else:
            limit = f"{self.limits.calls_per_step} calls (COPILOT_MAX_CALLS_PER_STEP)"
            reply = ToolReply.error("too_many_calls", f"Not run: a step has at most {limit}.")
        ms = round((time.monotonic() - started_at) * 1000)
        if not reply.ok:
            self.failures[name, repr(args)] += 1
        self.is_done |= reply.ends_turn

        yield ToolFinished(call.id, name, shown, ms, reply.result, reply.ok)
        for block in reply.blocks:
            yield BlockShown(block)
        if reply.follow:
            yield reply.follow
        told = reply.result
        if reply.is_reusable and isinstance(told, dict):
            told = {"_result": call.id, **told}  # most providers never show a model its calls' ids
        content = capped(told, self.limits.result_chars)
        yield ToolResult(call.id, call.name, content, is_error=not reply.ok)
