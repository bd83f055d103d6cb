"""A model behind an HTTP API. Each call is exactly one attempt."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, aclosing, contextmanager, nullcontext, suppress
from typing import Any

import httpx2
from pydantic_core import to_json

from copilot.addresses import AddressRefused
from copilot.agent.model import ModelEvent, ModelRequest
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import ProviderError, classify
from copilot.providers.wire import clients
from copilot.providers.wire.chat import ChatExchange
from copilot.providers.wire.exchange import Exchange
from copilot.providers.wire.messages import MessagesExchange
from copilot.providers.wire.responses import ResponsesExchange
from copilot.providers.wire.sse import EventReader

logger = logging.getLogger(__name__)

_EXCHANGES: dict[str, type[Exchange]] = {
    "chat": ChatExchange,
    "messages": MessagesExchange,
    "responses": ResponsesExchange,
}
DONE = "[DONE]"
DRAIN_SECONDS = 0.2
_NO_DEADLINE: AbstractAsyncContextManager[Any] = nullcontext()


def prepare(endpoint: Endpoint) -> None:
    """Import what the endpoint needs. Call this off the event loop."""
    clients.load_sdk(_EXCHANGES[endpoint.vendor.wire].sdk)


class RemoteModel:
    def __init__(self, endpoint: Endpoint, session: str = "") -> None:
        self._endpoint = endpoint
        self._session = session

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        exchange = _EXCHANGES[self._endpoint.vendor.wire](self._endpoint, request, self._session)
        started = asyncio.get_running_loop().time()
        response = None
        try:
            with _sorted_errors(clients.load_sdk(exchange.sdk)):
                async with self._deadline(exchange, started):
                    response = await _send(exchange)
                async with aclosing(response), aclosing(_chunks_of(response)) as batches:
                    while True:
                        async with self._deadline(exchange, started):
                            chunks = await anext(batches, None)
                        if chunks is None:
                            break
                        for chunk in chunks:
                            exchange.read(json.loads(chunk))
                        for event in exchange.take_events():
                            yield event
                exchange.complete()
        except ProviderError as error:
            if error.code in ("provider_interrupted", "provider_unreachable"):
                error.may_be_billed = response is not None  # whether a reply had begun
            error.may_be_billed |= exchange.has_output or exchange.stop is not None
            provider, model = self._endpoint.provider, self._endpoint.model
            logger.warning("%s %s failed: %s (HTTP %s)", provider, model, error.code, error.status)
            for event in exchange.take_events():  # an error may come with the tokens that it cost
                yield event
            raise
        for event in exchange.take_events():
            yield event

    def _deadline(self, exchange: Exchange, started: float) -> AbstractAsyncContextManager[Any]:
        """On parsed events, since OpenRouter's comments would keep resetting a read timeout."""
        patience = self._endpoint.patience
        if patience is None:
            return _NO_DEADLINE
        if exchange.has_output:
            return asyncio.timeout(patience.stall)
        return asyncio.timeout_at(started + patience.first_output)


async def _send(exchange: Exchange) -> httpx2.Response:
    body = to_json(exchange.body(), inf_nan_mode="null")
    headers = {**exchange.headers(), "Content-Length": str(len(body))}
    options = {"headers": headers, "timeout": clients.timeout()}
    # Bytes out and bytes back: the typed methods would walk the body and model each chunk.
    response: httpx2.Response = await clients.sdk_client(exchange.sdk, exchange.endpoint).post(
        exchange.path, content=_once(body), options=options, cast_to=httpx2.Response, stream=True
    )
    if response.headers.get("content-type", "").startswith("application/json"):
        async with aclosing(response):  # status 200 with an error for a body, and no stream
            await response.aread()
        raise classify(response.json())
    return response


async def _chunks_of(response: httpx2.Response) -> AsyncGenerator[list[str], None]:
    """The JSON of the events that have arrived together, and never an empty list."""
    reader, arriving = EventReader(), response.aiter_bytes()
    async for received in arriving:
        chunks = reader.feed(received)
        is_done = DONE in chunks
        if chunks := chunks[: chunks.index(DONE)] if is_done else chunks:
            yield chunks
        if is_done:
            # The connection can be used again only once the body has ended.
            with suppress(TimeoutError, httpx2.HTTPError):
                async with asyncio.timeout(DRAIN_SECONDS):
                    async for _rest in arriving:
                        pass
            return


async def _once(body: bytes) -> AsyncIterator[bytes]:
    """Bytes would be kept for as long as the reply streams, and a history may hold images."""
    yield body


@contextmanager
def _sorted_errors(sdk: Any) -> Iterator[None]:
    """Always `from None`: the original may quote the key."""
    try:
        yield
    except sdk.APIStatusError as error:
        status = error.status_code if error.status_code != 200 else None
        raise classify(error.body, status, error.response.headers.get("retry-after", "")) from None
    except TimeoutError:
        raise ProviderError("provider_timeout") from None
    except (sdk.APIConnectionError, httpx2.HTTPError, OSError) as error:
        cause = error.__cause__ if isinstance(error, sdk.APIConnectionError) else error
        if isinstance(cause, AddressRefused):
            raise ProviderError("provider_address") from None
        if isinstance(cause, httpx2.ReadError | httpx2.RemoteProtocolError):
            raise ProviderError("provider_interrupted") from None
        raise ProviderError("provider_unreachable") from None
    except (sdk.APIError, ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise ProviderError("provider_garbled") from None
