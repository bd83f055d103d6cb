"""A model behind an HTTP API. Each call is exactly one attempt."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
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

logger = logging.getLogger(__name__)

_EXCHANGES: dict[str, type[Exchange]] = {
    "chat": ChatExchange,
    "messages": MessagesExchange,
    "responses": ResponsesExchange,
}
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
        chunks = None
        try:
            with _sorted_errors(clients.load_sdk(exchange.sdk)):
                async with self._deadline(exchange, started):
                    chunks = await _send(exchange)
                async with chunks:
                    while True:
                        async with self._deadline(exchange, started):
                            chunk = await anext(chunks, None)
                        if chunk is None:
                            break
                        exchange.read(chunk)
                        events, exchange.events = exchange.events, []
                        for event in events:
                            yield event
                exchange.complete()
        except ProviderError as error:
            if error.code in ("provider_interrupted", "provider_unreachable"):
                error.may_be_billed = chunks is not None  # whether a reply had begun
            error.may_be_billed |= exchange.has_output or exchange.stop is not None
            provider, model = self._endpoint.provider, self._endpoint.model
            logger.warning("%s %s failed: %s (HTTP %s)", provider, model, error.code, error.status)
            for event in exchange.events:  # an error may come with the tokens that it cost
                yield event
            raise
        for event in exchange.events:
            yield event

    def _deadline(self, exchange: Exchange, started: float) -> AbstractAsyncContextManager[Any]:
        """On parsed events, since OpenRouter's comments would keep resetting a read timeout."""
        patience = self._endpoint.patience
        if patience is None:
            return _NO_DEADLINE
        if exchange.has_output:
            return asyncio.timeout(patience.stall)
        return asyncio.timeout_at(started + patience.first_output)


async def _send(exchange: Exchange) -> Any:
    body = to_json(exchange.body(), inf_nan_mode="null")
    headers = {**exchange.headers(), "Content-Length": str(len(body))}
    options = {"headers": headers, "timeout": clients.timeout()}
    if exchange.sdk == "openai":
        options["stream_mode"] = "events"  # or a chunk with an error loses its usage
    # Bytes out and dictionaries back: the typed methods would walk the body and model each chunk.
    chunks = await clients.sdk_client(exchange.sdk, exchange.endpoint).post(
        exchange.path,
        content=_once(body),
        options=options,
        cast_to=object,
        stream=True,
        stream_cls=clients.load_sdk(exchange.sdk).AsyncStream[object],
    )
    response = chunks.response
    if response.headers.get("content-type", "").startswith("application/json"):
        async with chunks:  # status 200 with an error for a body, and no stream
            await response.aread()
        raise classify(response.json())
    return chunks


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
        cause = error.__cause__ or error
        if isinstance(cause, AddressRefused):
            raise ProviderError("provider_address") from None
        if isinstance(cause, httpx2.ReadError | httpx2.RemoteProtocolError):
            raise ProviderError("provider_interrupted") from None
        raise ProviderError("provider_unreachable") from None
    except (sdk.APIError, ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise ProviderError("provider_garbled") from None
