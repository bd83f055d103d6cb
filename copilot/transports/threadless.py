"""Django's ASGI handler keeps a thread for a request until its last byte. This one keeps none.

The request still goes through all of the host's middleware and its view, in one go, on one of a
few shared threads. Only the waiting is done on the event loop.
"""

import asyncio
from contextlib import aclosing
from io import BytesIO
from typing import Any

from django.core import signals
from django.core.handlers.asgi import ASGIRequest, get_script_prefix
from django.core.handlers.base import BaseHandler
from django.urls import set_script_prefix

from copilot.turns import admission
from mcp_tools import conf
from mcp_tools.runtime.lag import Line
from mcp_tools.runtime.threads import in_refusal_thread, in_request_thread


class ThreadlessRequest(ASGIRequest):
    is_turned_away = False  # it would start a turn, and the process is overloaded


class ThreadlessHandler(BaseHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self._line = Line()

    async def __call__(
        self, scope: dict[str, Any], receive: Any, send: Any, starts_turn: bool
    ) -> None:
        body = await _read_body(receive)
        if body is None:
            return
        if starts_turn and admission.is_overloaded(self._line):
            # It too passes the middleware, for its headers and its language, but waits for nobody.
            response = await in_refusal_thread(self.respond, scope, body, is_turned_away=True)
        else:
            with self._line.joined():
                response = await in_request_thread(self.respond, scope, body)
        sending = asyncio.ensure_future(_send(response, send))
        hang_up = asyncio.ensure_future(_hang_up(receive))
        try:
            await asyncio.wait([sending, hang_up], return_when=asyncio.FIRST_COMPLETED)
            if sending.done():
                sending.result()
        finally:
            sending.cancel()
            hang_up.cancel()

    def respond(self, scope: dict[str, Any], body: BytesIO, is_turned_away: bool = False) -> Any:
        set_script_prefix(get_script_prefix(scope))
        signals.request_started.send(sender=type(self), scope=scope)
        try:
            request = ThreadlessRequest(scope, body)
            request.is_turned_away = is_turned_away
            return self.get_response(request)
        finally:
            signals.request_finished.send(sender=type(self))


async def _read_body(receive: Any) -> BytesIO | None:
    """Up to just past the limit, which is enough for the view to refuse it. None on a hang-up."""
    body, limit = BytesIO(), conf.MAX_BODY_BYTES.get()
    while (message := await receive())["type"] != "http.disconnect":
        body.write(message.get("body", b""))
        if body.tell() > limit or not message.get("more_body"):
            body.seek(0)
            return body
    return None


async def _hang_up(receive: Any) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _send(response: Any, send: Any) -> None:
    cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    headers = [
        (name.encode("ascii"), value.encode("latin-1"))
        for name, value in (*response.items(), *cookies)
    ]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    if response.streaming:
        async with aclosing(aiter(response)) as chunks:
            async for chunk in chunks:
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
    await send(
        {"type": "http.response.body", "body": b"" if response.streaming else response.content}
    )
