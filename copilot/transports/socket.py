"""The chat over a WebSocket: the same requests and events as over HTTP."""

import asyncio
from contextlib import aclosing
from io import BytesIO
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.core.handlers.asgi import ASGIRequest, get_script_prefix
from django.shortcuts import get_object_or_404
from django.urls import set_script_prefix
from pydantic import Field

from copilot.conf import MAX_TURN_BYTES
from copilot.conversations.models import Conversation
from copilot.transports.conversations import latest_turn
from copilot.transports.requests import ChatRequest, ConversationId, start_turn
from copilot.turns.follow import Watcher
from copilot.turns.stopping import request_stop
from mcp_tools import conf
from mcp_tools.api.http import Body, as_refusal, parse_json, site_url_of, too_large
from mcp_tools.bearer import authenticate, require_scope
from mcp_tools.encoding import dumps
from mcp_tools.runtime import in_request_thread

SIGN_IN_SECONDS = 10
UNAUTHORIZED = 4401
RECONNECT = 4429


class Place(Body):
    conversation_id: ConversationId
    after: int = Field(0, ge=0)


class Envelope(Body):
    """A message that is none of these is a chat request."""

    token: str | None = None  # in the first message, and again to replace it
    rejoin: Place | None = None
    stop: Place | None = None
    message: Any = None
    confirm: Any = None


class ChatConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    """It follows one turn at a time. No cookie is read, so a page's origin does not matter."""

    channel_layer_alias = None  # turns have feeds of their own

    async def connect(self) -> None:
        set_script_prefix(get_script_prefix(self.scope))  # Channels does not, and links need it
        scheme = "https" if self.scope.get("scheme") == "wss" else "http"
        handshake = ASGIRequest({**self.scope, "method": "GET", "scheme": scheme}, BytesIO())
        self.site_url, self.token = site_url_of(handshake), ""
        self.bytes_left = MAX_TURN_BYTES.get()
        await self.accept()
        self.task = asyncio.create_task(self.close_unless_signed_in())

    async def disconnect(self, code: int) -> None:
        self.task.cancel()

    async def close_unless_signed_in(self) -> None:
        await asyncio.sleep(SIGN_IN_SECONDS)
        if not self.token:
            await self.close(UNAUTHORIZED)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        # Daphne buffers for a client that asks on but has stopped reading, and does not tell us.
        if self.bytes_left < 0:
            self.task.cancel()
            await self.close(RECONNECT)
            return
        try:
            followed = await in_request_thread(
                self.handle, bytes_data or (text_data or "").encode()
            )
        except Exception as error:
            refusal = as_refusal(error)
            await self.tell("refused", {**refusal.as_json(), "status": refusal.status})
            if refusal.status == 401 or not self.token:
                await self.close(UNAUTHORIZED)
            return
        if followed is None:
            await self.tell("ready", {})
        else:
            self.task.cancel()
            self.task = asyncio.create_task(self.relay(*followed))

    def handle(self, body: bytes) -> tuple[Watcher, int] | None:
        if len(body) > conf.MAX_BODY_BYTES.get():
            raise too_large()
        envelope = parse_json(Envelope, body)
        token = envelope.token or self.token
        # For every message, so that a revoked token or a lost right counts at once.
        caller = authenticate(f"Bearer {token}", "chat")
        self.token, caller.site_url = token, self.site_url
        if place := envelope.rejoin or envelope.stop:
            require_scope(caller, "read")
            own = Conversation.objects.of(caller)
            conversation = get_object_or_404(own, key=place.conversation_id)
            if envelope.rejoin:
                return Watcher(caller, latest_turn(conversation)), place.after
            request_stop(conversation)
            return None
        if envelope.token and envelope.message is None and envelope.confirm is None:
            return None
        return Watcher(caller, start_turn(caller, parse_json(ChatRequest, body))), 0

    async def relay(self, watcher: Watcher, after: int) -> None:
        turn = watcher.turn
        await self.tell("following", {"conversationId": turn.conversation.key, "turnId": turn.id})
        async with aclosing(watcher.frames(after)) as batches:
            async for frames in batches:
                for frame in frames:
                    await self.write(dumps(frame.as_json()))
        await self.write("[DONE]")

    async def tell(self, kind: str, data: dict[str, Any]) -> None:
        await self.write(dumps({"type": kind, "data": data}))

    async def write(self, text: str) -> None:
        self.bytes_left -= len(text.encode())
        await self.send(text)
