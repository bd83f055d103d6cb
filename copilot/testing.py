"""A scripted model, so that hosts can test their tools through a whole turn.

A turn runs on other threads, so these need `TransactionTestCase` or `transactional_db`.
"""

import itertools
import json
import re
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import mock

from copilot import conf
from copilot.agent.events import TextDelta
from copilot.agent.messages import AssistantMessage, ToolCall
from copilot.agent.model import Completion, ModelEvent, ModelRequest, Usage
from copilot.preferences import selection
from copilot.providers.plan import Billing, ModelPlan
from copilot.transports.terminal import frames_of
from copilot.turns import turn as turns
from copilot.turns.question import Question
from mcp_tools import Caller
from mcp_tools.testing import caller_for

# Text, one or several calls, an exception to raise, or a stream of your own.
Reply = (
    str
    | ToolCall
    | list[ToolCall]
    | Exception
    | Callable[[ModelRequest], AsyncGenerator[ModelEvent, None]]
)

_call_numbers = itertools.count(1)


def call(name: str, /, **args: Any) -> ToolCall:
    return ToolCall(f"call_{next(_call_numbers)}", name, json.dumps(args))


class ScriptedModel:
    """Gives its `replies` in order, and keeps the `requests` that it got."""

    def __init__(self, *replies: Reply) -> None:
        self.replies = list(replies)
        self.requests: list[ModelRequest] = []

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        self.requests.append(request)
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        if callable(reply):
            async with aclosing(reply(request)) as events:
                async for event in events:
                    yield event
            return
        if isinstance(reply, str):
            message = AssistantMessage(reply)
        else:
            message = AssistantMessage(calls=tuple(reply if isinstance(reply, list) else [reply]))
        for word in re.findall(r"\S+\s*|\s+", message.text):
            yield TextDelta(word)
        yield Usage(prompt=100, completion=10)
        yield Completion(message)


@contextmanager
def scripted_model(*replies: Reply, **plan_fields: Any) -> Iterator[ScriptedModel]:
    """Every turn that starts inside talks to this script, and to no provider."""
    model = ScriptedModel(*replies)
    billing = plan_fields.pop("billing", Billing("scripted", "scripted"))

    def plan(caller: Caller, may_forward: bool) -> ModelPlan:
        defaults: dict[str, Any] = {
            "profile": conf.PROFILE.get() or "full",
            "max_steps": conf.MAX_STEPS.get(),
            "max_tokens": conf.MAX_TOKENS.get(),
        }
        return ModelPlan(
            billing, lambda meter: meter.count(model, billing), **defaults | plan_fields
        )

    with mock.patch.object(selection, "_plan", plan):
        yield model


@dataclass
class Answer:
    events: list[dict[str, Any]]

    @classmethod
    def from_response(cls, response: Any) -> "Answer":
        """Read a chat route's response from Django's test client."""
        lines = response.getvalue().decode().split("\n")
        return cls([json.loads(line[6:]) for line in lines if line.startswith("data: {")])

    def data(self, event_type: str) -> list[Any]:
        return [event["data"] for event in self.events if event["type"] == event_type]

    @property
    def types(self) -> list[str]:
        """The events' types in order, with each run of text as one."""
        pairs = itertools.pairwise(["", *(event["type"] for event in self.events)])
        return [name for last, name in pairs if not name == last == TextDelta.type]

    @property
    def text(self) -> str:
        return "".join(delta["text"] for delta in self.data("text_delta"))

    @property
    def results(self) -> list[Any]:
        return [step["result"] for step in self.data("tool_use_end")]

    @property
    def blocks(self) -> list[dict[str, Any]]:
        return self.data("block")


def ask(user: Any, text: str, *, tenant: str = "", conversation: str = "") -> Answer:
    """Run a whole turn as a user or a `Caller`."""
    caller = user if isinstance(user, Caller) else caller_for(user, tenant)
    turn = turns.ask(caller, Question(text, conversation))
    return Answer([frame.as_json() for frame in frames_of(turn)])
