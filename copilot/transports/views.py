from collections.abc import Callable

from django.http import Http404, StreamingHttpResponse
from pydantic import Field
from rest_framework.request import Request

from copilot.conversations.models import Turn
from copilot.conversations.views import OneConversationView
from copilot.transports.requests import ChatRequest, start_turn
from copilot.transports.sse import event_stream
from copilot.transports.streaming import Chunks, stream
from mcp_tools.api import BearerView, Body


class RejoinQuery(Body):
    after: int = Field(0, ge=0)


class ChatView(BearerView):
    entrance = "chat"
    required_scope = None  # a question needs `read` and a decision `approve`
    request_body = ChatRequest

    def post(self, request: Request) -> StreamingHttpResponse:
        body = self.parse(ChatRequest)
        if body.context:
            self.localize(body.context.time_zone, body.context.language)
        return turn_response(request, lambda: start_turn(self.caller, body))


class RejoinView(OneConversationView):
    request_query = RejoinQuery

    def get(self, request: Request, id: str) -> StreamingHttpResponse:
        after = self.parse_query(RejoinQuery).after
        latest = (
            self.get_conversation().turns.defer("events", "messages").order_by("first_seq").last()
        )
        if latest is None:
            raise Http404
        return turn_response(request, lambda: latest, lambda turn: event_stream(turn, after))


def turn_response(
    request: Request,
    get_turn: Callable[[], Turn],
    encode: Callable[[Turn], Chunks] = event_stream,
) -> StreamingHttpResponse:
    """Stream a turn. `get_turn` is not called, so nothing starts, if the stream is refused."""
    headers = {}

    def begin() -> Chunks:
        turn = get_turn()
        headers["X-Conversation-Id"] = turn.conversation.key
        return encode(turn)

    response = stream(request._request, begin)
    for name, value in headers.items():
        response[name] = value
    return response
