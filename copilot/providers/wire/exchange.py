"""One request to a model and its streamed reply, as each wire format has to describe it."""

import json
from abc import ABC, abstractmethod
from dataclasses import astuple, replace
from decimal import Decimal
from typing import Any, ClassVar, Literal
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from copilot.agent.events import Notice, TextDelta
from copilot.agent.messages import AssistantMessage, Message, Replay, ToolCall
from copilot.agent.model import Completion, ModelEvent, ModelRequest, Usage
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import ProviderError
from copilot.providers.open_objects import read_objects, with_objects_as_text, write_objects
from copilot.providers.schemas import adapt_tools

Json = dict[str, Any]

_MAX_COUNT = 10**9


class Exchange(ABC):
    path: ClassVar[str]

    def __init__(self, endpoint: Endpoint, request: ModelRequest, session: str) -> None:
        self.endpoint = endpoint
        self.request = request
        self.session = session
        self.tools, notices = adapt_tools(request.tools, endpoint.schemas)
        self._schemas: dict[str, Json] = {}  # of the tools whose open objects travel as text
        if endpoint.schemas == "plain":
            self._send_objects_as_text()
        # Waiting to be passed on. A tool that was left out is mentioned at a turn's first step.
        self._events: list[ModelEvent] = [] if self._follows_a_tool() else [*notices]
        self.credentials: list[str] = []  # the headers that a cloud's SDK has added
        self.has_output = False  # of any kind, reasoning included
        self.stop: Literal["end", "length", "refusal"] | None = None  # set by the final event
        self.reason = ""  # the provider's own word for why it stopped
        self._text: list[str] = []
        self._said: list[str] = []  # text that is not yet among the events

    @abstractmethod
    def body(self) -> Json: ...

    @abstractmethod
    def read(self, chunk: Json) -> None: ...

    @abstractmethod
    def finish(self) -> tuple[list[ToolCall], Json]:
        """The reply's calls, and what the provider will want back with them."""

    def url(self) -> str:
        parts = urlsplit(self.endpoint.base_url)
        return parts._replace(path=parts.path.rstrip("/") + self.path).geturl()

    def headers(self) -> dict[str, str]:
        # Some servers that need no key, such as Ollama, still want the header.
        return {"Authorization": f"Bearer {self.endpoint.key or 'none'}"}

    def say(self, text: str) -> None:
        if text:
            self._said.append(text)

    def tell(self, event: ModelEvent) -> None:
        self._join_text()
        self._events.append(event)

    def take_events(self) -> list[ModelEvent]:
        self._join_text()
        events, self._events = self._events, []
        return events

    def _join_text(self) -> None:
        if text := _encodable("".join(self._said)):
            self._text.append(text)
            self._events.append(TextDelta(text))
            self._said = []

    def count(self, cost: Any = None, **tokens: Any) -> None:
        # A user's own server may report anything, and these numbers are summed for quotas.
        counts = {kind: min(max(int(n or 0), 0), _MAX_COUNT) for kind, n in tokens.items()}
        is_price = isinstance(cost, int | float) and 0 <= cost < 10_000
        self.tell(Usage(**counts, cost=Decimal(str(cost)) if is_price else None))

    def complete(self) -> None:
        if self.stop is None:
            raise ProviderError("provider_interrupted")
        calls, keep = self.finish()
        self._join_text()
        text = "".join(self._text)
        if self.stop == "refusal":
            if not text:
                raise ProviderError("provider_moderation", detail=self.reason)
            calls, keep = [], {}
            self.tell(Notice("answer_refused", _("The model declined to go on.")))
        # A model that has just shown a chart may rightly have nothing to add.
        if self.stop == "end" and not (calls or text or self._events or self._follows_a_tool()):
            raise ProviderError("provider_empty")
        calls = [read_objects(call, self._schemas.get(call.name)) for call in calls]
        calls = [ToolCall(*map(_encodable, astuple(call))) for call in calls]
        payload = _encodable(json.dumps(keep, ensure_ascii=False))
        replay = Replay(self.endpoint.author, payload) if keep else None
        self.tell(Completion(AssistantMessage(text, tuple(calls), replay), self.stop))

    def kept_with(self, message: AssistantMessage) -> Json:
        """What `finish` kept for an earlier reply, if it was this model's."""
        if message.replay and message.replay.author == self.endpoint.author:
            return dict(json.loads(message.replay.payload))
        return {}

    def _send_objects_as_text(self) -> None:
        def rewritten(message: Message) -> Message:
            if not isinstance(message, AssistantMessage):
                return message
            calls = (write_objects(call, self._schemas.get(call.name)) for call in message.calls)
            return replace(message, calls=tuple(calls))

        self._schemas = {tool.name: tool.input_schema for tool in self.tools}
        self.tools = [
            replace(tool, input_schema=with_objects_as_text(tool.input_schema))
            for tool in self.tools
        ]
        self.request = replace(self.request, messages=tuple(map(rewritten, self.request.messages)))

    def _follows_a_tool(self) -> bool:
        return any(message.role == "tool" for message in self.request.messages[-1:])


def _encodable(text: str) -> str:
    """JSON can spell half of a character, which nothing can store or send on."""
    return text.encode(errors="replace").decode()
