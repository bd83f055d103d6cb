"""Hands one Django request to the SDK's ASGI transport, and takes its answer back."""

import asyncio

from django.http import HttpRequest, HttpResponse
from django.utils import translation
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Message

from mcp_tools import conf
from mcp_tools.caller import Caller
from mcp_tools.server.handlers import server_for

# The answer is always JSON, so whatever a client asks for is never a 406.
ACCEPT = "application/json, text/event-stream"


async def exchange(caller: Caller, request: HttpRequest, body: bytes) -> HttpResponse:
    headers = {name.lower(): value for name, value in request.headers.items()} | {"accept": ACCEPT}
    scope = {
        "type": "http",
        "method": "POST",
        "path": request.path,
        "query_string": b"",
        "headers": [(name.encode(), value.encode("latin-1")) for name, value in headers.items()],
    }
    # After the body it stays empty, which to ASGI is a client that is still there.
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})
    response = HttpResponse(content_type="application/json")

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            response.status_code = message["status"]
            for name, value in message.get("headers", ()):
                response[name.decode()] = value.decode("latin-1")
        else:
            response.write(message.get("body", b""))

    # A manager runs once, and Daphne has no lifespan in which to keep one.
    manager = StreamableHTTPSessionManager(
        server_for(caller, request),
        stateless=True,
        json_response=True,
        max_request_body_size=conf.MAX_BODY_BYTES.get(),
    )
    with translation.override(caller.language):
        async with manager.run():
            await manager.handle_request(scope, incoming.get, send)
    return response
