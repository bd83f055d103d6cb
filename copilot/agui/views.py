from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Literal, NotRequired

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from pydantic import with_config
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.agui.threads import as_key
from copilot.conversations.models import Conversation
from copilot.transports.conversations import StoppedJson
from copilot.transports.streaming import stream
from copilot.transports.views import TurnView, turn_response
from copilot.turns.stopping import stop_conversation
from mcp_tools.api import BearerView, Body, JsonAnswer, json_response, operation
from mcp_tools.bearer import require_scope
from mcp_tools.internals.drf import http_request


class AgUiMessageJson(TypedDict):
    id: str
    role: str
    content: NotRequired[Any]


class AgUiRunJson(TypedDict):
    """The `RunAgentInput` of AG-UI 1.0. The history is the server's, and not the client's."""

    threadId: str
    runId: str
    messages: list[AgUiMessageJson]
    tools: NotRequired[list[dict[str, Any]]]
    context: NotRequired[list[dict[str, Any]]]
    resume: NotRequired[list[dict[str, Any]]]
    forwardedProps: NotRequired[Any]


@with_config(extra="allow")
class AgUiEventJson(TypedDict):
    """An event of AG-UI 1.0. Cards are interrupts, and blocks are custom events."""

    type: str


class RuntimeInfoJson(TypedDict):
    version: str
    mode: Literal["sse"]
    agents: dict[str, dict[str, str]]
    suggestions: bool
    telemetryDisabled: bool


class StopRequest(Body):
    run_id: str | None = None


def _takes_a_run(id: str, headers: Sequence[str] = ()) -> operation:
    messages = [{"id": "m1", "role": "user", "content": "Hello"}]
    example = {"threadId": "2", "runId": "run-1", "messages": messages}
    return operation(id, body=AgUiRunJson, example=example, events=AgUiEventJson, headers=headers)


# The protocol's models are slow to import, and most sites never use them. So the views import them.


class RunView(TurnView):
    @_takes_a_run("runAgUi", headers=["X-Conversation-Id"])
    def post(self, request: Request) -> StreamingHttpResponse:
        """The same turn, as AG-UI 1.0. Closing the stream stops it."""
        return self.run(request, stops_when_closed=True)

    def run(self, request: Request, stops_when_closed: bool) -> StreamingHttpResponse:
        from ag_ui.core import RunAgentInput

        from copilot.agui.events import encode
        from copilot.agui.runs import Run
        from copilot.agui.suggestions import Suggestions, asks_for_suggestions

        given = self.parse(RunAgentInput)
        if asks_for_suggestions(given):
            require_scope(self.caller, "read")
            return stream(
                http_request(request), lambda: encode(Suggestions(self.caller, given).events())
            )
        run = Run(self.caller, given)
        events = run.events_or_stop if stops_when_closed else run.events
        return turn_response(request, run.start, lambda watcher: encode(events(watcher)))


class InfoView(BearerView):
    tag = "Chat"
    entrance = "chat"

    @operation("getCopilotKitInfo")
    def get(self, request: Request) -> JsonAnswer[RuntimeInfoJson]:
        """What CopilotKit asks first of its runtime."""
        return json_response(
            {
                "version": version("django-embedded-copilot"),
                "mode": "sse",
                "agents": {"default": {"name": "default", "description": "The site's copilot."}},
                # It means a route of their own. Without one, they are asked for with a run.
                "suggestions": False,
                "telemetryDisabled": True,
            }
        )


class AgentRunView(RunView):
    @_takes_a_run("runCopilotKitAgent", headers=["X-Conversation-Id"])
    def post(self, request: Request) -> StreamingHttpResponse:
        """The same turn for CopilotKit. It outlives its stream."""
        return self.run(request, stops_when_closed=False)


class AgentConnectView(BearerView):
    tag = "Chat"
    entrance = "chat"
    streams = True

    @_takes_a_run("connectCopilotKitAgent")
    def post(self, request: Request) -> StreamingHttpResponse:
        """Replay a thread, and follow its running turn."""
        from ag_ui.core import RunAgentInput

        from copilot.agui.events import encode
        from copilot.agui.replay import Replay

        given = self.parse(RunAgentInput)
        return stream(http_request(request), lambda: encode(Replay(self.caller, given).events()))


class AgentStopView(BearerView):
    tag = "Chat"
    entrance = "chat"

    @operation("stopCopilotKitAgent", body=StopRequest, example={"runId": "run-1"})
    def post(self, request: Request, id: str) -> JsonAnswer[StoppedJson]:
        """Stop a thread's running turn. With a `runId`, only if it is that run's."""
        run_id = self.parse(StopRequest).run_id
        conversation = get_object_or_404(Conversation.objects.of(self.caller), key=as_key(id))
        conditions = {"request_id": as_key(run_id)} if run_id else {}
        return json_response({"stopped": stop_conversation(conversation, **conditions)})
