from typing import Any, NotRequired

from django.http import StreamingHttpResponse
from pydantic import with_config
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.transports.views import TurnView, turn_response
from mcp_tools.api import operation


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


class RunView(TurnView):
    @operation(
        "runAgUi",
        body=AgUiRunJson,
        example={
            "threadId": "2",
            "runId": "run-1",
            "messages": [{"id": "m1", "role": "user", "content": "Hello"}],
        },
        events=AgUiEventJson,
        headers=["X-Conversation-Id"],
    )
    def post(self, request: Request) -> StreamingHttpResponse:
        """The same turn, as AG-UI 1.0."""
        # The protocol's models are slow to import, and most sites never use them.
        from ag_ui.core import RunAgentInput

        from copilot.agui.runs import Run

        run = Run(self.caller, self.parse(RunAgentInput))
        return turn_response(request, run.start, run.encode)
