from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.log import log_response
from django.utils.translation import gettext as _
from pydantic import Field
from rest_framework.request import Request

from copilot.conversations.lease import TurnRunning
from copilot.transports.conversations import OneConversationView, latest_turn
from copilot.transports.requests import ChatRequest, start_turn
from copilot.transports.shapes import EventJson
from copilot.transports.sse import event_stream
from copilot.transports.streaming import Chunks, stream
from copilot.transports.waiting import stream_after
from copilot.turns import admission, snapshot
from copilot.turns.follow import Watcher
from mcp_tools.api import BearerView, Body, operation
from mcp_tools.errors import Refusal
from mcp_tools.internals.drf import http_request


class RejoinQuery(Body):
    after: int = Field(0, ge=0)


class TurnView(BearerView):
    """The base of the routes that start a turn."""

    tag = "Chat"
    entrance = "chat"
    streams = True  # so `copilot.asgi.wrap` serves it without a thread
    starts_turns = True  # so it is refused ahead of the line when that is too long
    required_scope = None  # a question needs `read` and a decision `approve`
    prefetches = snapshot.ROWS

    def check_permissions(self, request: Request) -> None:
        # Under `wrap` this was decided when the request arrived, before it waited for a thread.
        is_turned_away = getattr(request, "is_turned_away", None)
        if admission.is_overloaded() if is_turned_away is None else is_turned_away:
            raise admission.overloaded()
        # A server may give each request of a crowd a thread, and SQLite would lock them all out.
        with admission.in_line():
            super().check_permissions(request)

    def handle_exception(self, exc: Exception) -> Any:
        response = super().handle_exception(exc)
        if isinstance(exc, Refusal) and exc.code == "overloaded":
            # Django would log a 503 as an error, and mail the site's admins about each one.
            log_response("Overloaded: %s", self.request.path, response=response, level="warning")
        return response


class ChatView(TurnView):
    @operation(
        "chat",
        body=ChatRequest,
        example={"message": "Who owes us most?", "conversationId": "1"},
        events=EventJson,
        headers=["X-Conversation-Id"],
    )
    def post(self, request: Request) -> StreamingHttpResponse:
        """Send a message, or decide on a card."""
        body = self.parse(ChatRequest)
        if body.context:
            self.localize(body.context.time_zone, body.context.language)

        def start() -> Watcher:
            return Watcher(self.caller, start_turn(self.caller, body))

        try:
            return turn_response(request, start)
        except TurnRunning as running:
            ahead = running.turn
            # Not behind another decision, which is most often a second click on the same card.
            if not (body.confirm and (ahead.message or ahead.attachments)):
                raise
        later = partial(stream_after, ahead, start, self.caller.language)
        return turn_response(request, lambda: Watcher(self.caller, ahead), lambda _ahead: later())


class RejoinView(OneConversationView):
    streams = True

    @operation("rejoin", query=RejoinQuery, events=EventJson, headers=["X-Conversation-Id"])
    def get(self, request: Request, id: str) -> StreamingHttpResponse:
        """Rejoin the latest turn."""
        after = self.parse_query(RejoinQuery).after
        latest = Watcher(self.caller, latest_turn(self.get_conversation()))
        return turn_response(request, lambda: latest, partial(event_stream, after=after))


class SocketView(BearerView):
    """Gives the WebSocket its address under the host's prefix. `copilot.asgi.wrap` serves it."""

    tag = "Chat"

    @operation("openSocket", status=101)
    def get(self, request: Request) -> HttpResponse:
        """The chat over a WebSocket; see docs/http-api.md."""
        message = _("This is a WebSocket. It needs an ASGI server and copilot.asgi.wrap.")
        raise Refusal("upgrade_required", message, 426)


def turn_response(
    request: Request,
    watch: Callable[[], Watcher],
    encode: Callable[[Watcher], Chunks] = event_stream,
) -> StreamingHttpResponse:
    """Stream a turn. `watch` is not called, so nothing starts, if the stream is refused."""
    headers = {}

    def begin() -> Chunks:
        watcher = watch()
        headers["X-Conversation-Id"] = watcher.turn.conversation.key
        return encode(watcher)

    response = stream(http_request(request), begin)
    for name, value in headers.items():
        response[name] = value
    return response
