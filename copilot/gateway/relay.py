"""The gateway's end: one model call for another installation, charged to the token's owner."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from uuid import uuid4

from django.core.signing import BadSignature, Signer
from django.utils import translation
from django.utils.translation import gettext as _

from copilot.agent.messages import AssistantMessage, Message
from copilot.agent.model import Completion, ModelError, ModelRequest
from copilot.conf import REQUEST_DEADLINE_MS
from copilot.preferences.metering import LedgerMeter
from copilot.preferences.selection import plan_for
from copilot.providers.errors import ProviderError
from copilot.providers.wire import gateway as wire
from copilot.transports.sse import DONE, HEARTBEAT
from mcp_tools import Caller
from mcp_tools.encoding import to_json
from mcp_tools.errors import Refusal
from mcp_tools.runtime import spawn

logger = logging.getLogger("copilot")

CONTEXT = "gateway"
_HEARTBEAT_S = 10


class Relay:
    def __init__(self, caller: Caller, call: wire.ModelCall) -> None:
        self._caller = caller
        # Never on to a further gateway, or two that name each other would call for ever.
        self._plan = plan = plan_for(caller, may_forward=False)
        self._meter = LedgerMeter(caller, CONTEXT, str(uuid4()))
        # A replay goes to the provider as it is, so only the gateway's own are taken back.
        self._signer = Signer(salt=f"{__name__} {caller.user.pk} {caller.tenant}")
        self._request = ModelRequest(
            call.system,
            tuple(map(self._unsigned, call.messages)),
            min(call.max_tokens or plan.max_tokens, plan.max_tokens),
            tuple(call.tools),
            call.may_call_tools,
            call.output_schema,
        )

    async def chunks(self) -> AsyncGenerator[bytes, None]:
        """Runs on the server's event loop, and the model call on the process's own."""
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[bytes] = asyncio.Queue()
        call = spawn(self._run(lambda chunk: loop.call_soon_threadsafe(queue.put_nowait, chunk)))
        try:
            chunk = b""
            while not chunk.endswith(DONE):
                try:
                    async with asyncio.timeout(_HEARTBEAT_S):
                        chunk = await queue.get()
                except TimeoutError:
                    chunk = HEARTBEAT
                yield chunk
        finally:
            call.cancel()

    async def _run(self, send: Callable[[bytes], object]) -> None:
        translation.activate(self._caller.language)
        try:
            last = await self._call(send)
        except (ModelError, Refusal) as error:
            details = to_json(getattr(error, "details", {}))
            last = wire.frame("error", {"code": error.code, "message": error.message, **details})
        except Exception:
            logger.exception("A gateway call failed.")
            message = _("Something went wrong on the server. Try again.")
            last = wire.frame("error", {"code": "server_error", "message": message})
        send(last + DONE)

    async def _call(self, send: Callable[[bytes], object]) -> bytes:
        """The completion is held back until the books are closed: the next call may follow it."""
        last = b""
        try:
            async with asyncio.timeout(REQUEST_DEADLINE_MS.get() / 1000):
                model = self._plan.connect(self._meter)
                async with aclosing(model.stream(self._request)) as events:
                    async for event in events:
                        if isinstance(event, Completion):
                            last = wire.encode(replace(event, message=self._signed(event.message)))
                        else:
                            send(wire.encode(event))
        except TimeoutError:
            raise ProviderError("provider_timeout") from None
        return last

    def _signed(self, message: AssistantMessage) -> AssistantMessage:
        if not (replay := message.replay):
            return message
        return replace(message, replay=replace(replay, payload=self._signer.sign(replay.payload)))

    def _unsigned(self, message: Message) -> Message:
        if not (isinstance(message, AssistantMessage) and (replay := message.replay)):
            return message
        with suppress(BadSignature):
            payload = self._signer.unsign(replay.payload)
            return replace(message, replay=replace(replay, payload=payload))
        return replace(message, replay=None)
