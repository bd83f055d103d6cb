"""Calling a model: directly, or through a turn."""

from dataclasses import dataclass, field

from copilot.agent.events import Notice, TextDelta
from copilot.agent.messages import UserMessage
from copilot.agent.model import Completion, ModelError, ModelRequest, ToolSpec, Usage
from copilot.providers.endpoint import Endpoint
from copilot.providers.wire.remote import RemoteModel
from copilot.testing import Answer
from mcp_tools.runtime import wait_for
from usage.models import ModelCall

LOOK_UP = ToolSpec(
    "look_up", "Look something up.", {"type": "object", "properties": {"q": {"type": "string"}}}
)


@dataclass
class Outcome:
    events: list = field(default_factory=list)
    error: ModelError | None = None

    def _all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def text(self):
        return "".join(event.text for event in self._all(TextDelta))

    @property
    def warnings(self):
        return [event.code for event in self._all(Notice)]

    @property
    def usage(self):
        return next(reversed(self._all(Usage)), None)

    @property
    def completion(self):
        return next(iter(self._all(Completion)), None)

    @property
    def message(self):
        assert self.error is None, self.error.code
        return self.completion.message


def model_at(fake, provider="openai_compatible", model="fake-model", key="fake-key", **more):
    url = fake.origin if provider == "anthropic" else fake.url
    return RemoteModel(Endpoint(provider, model, url, key, **more))


def ask(model, messages=None, system="Be brief.", tools=(LOOK_UP,), **more):
    messages = tuple(messages or [UserMessage("Hello")])
    request = ModelRequest(system, messages, max_tokens=500, tools=tuple(tools), **more)
    outcome = Outcome()

    async def listen():
        try:
            async for event in model.stream(request):
                outcome.events.append(event)
        except ModelError as error:
            outcome.error = error

    wait_for(listen())
    return outcome


CHAT = "/embed/v1/chat"
CONFIG = "/api/copilot/provider-config"


def chat(client, message="Hello", **more):
    """A whole turn, over HTTP."""
    response = client.post(CHAT, {"message": message, **more})
    assert response.status_code == 200, response.content
    return Answer.from_response(response)


def refusal(client):
    response = client.post(CHAT, {"message": "Hello"})
    return response.status_code, response.json()["error"]


def codes(answer, event_type="error"):
    return [event["code"] for event in answer.data(event_type)]


def ledger(*fields):
    return list(ModelCall.objects.order_by("pk").values_list(*fields, flat=len(fields) == 1))
