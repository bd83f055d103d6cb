"""A model behind an HTTP API. Each call is exactly one attempt."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, aclosing, contextmanager, nullcontext, suppress
from typing import Any

import httpx2
from pydantic_core import to_json

from copilot.agent.events import TextDelta
from copilot.agent.model import ModelEvent, ModelRequest
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import ProviderError, classify
from copilot.providers.redaction import redacted
from copilot.providers.wire import clients, clouds, ollama
from copilot.providers.wire.aws_events import AwsEventReader
from copilot.providers.wire.chat import ChatExchange
from copilot.providers.wire.exchange import Exchange
from copilot.providers.wire.messages import MessagesExchange
from copilot.providers.wire.responses import ResponsesExchange
from copilot.providers.wire.sse import EventReader
from mcp_tools.addresses import AddressRefused

logger = logging.getLogger(__name__)

_EXCHANGES: dict[str, type[Exchange]] = {
    "chat": ChatExchange,
    "messages": MessagesExchange,
    "responses": ResponsesExchange,
}
HEADERS = {
    "Accept": "application/json",
    "Content-Type": "application/json",
    "User-Agent": "django-embedded-copilot",
}
MAX_ERROR_BYTES = 2**20
REQUEST_ID_HEADERS = ("apim-request-id", "x-amzn-requestid", "request-id", "x-request-id")
AWS_EVENTS = "application/vnd.amazon.eventstream"
DONE = "[DONE]"
DRAIN_SECONDS = 0.2
PAUSE_SECONDS_PER_STREAM = 0.002
MAX_PAUSE_SECONDS = 2.0
FULL_READ_CHARS = 8000  # after so much, more has probably arrived already
_NO_DEADLINE: AbstractAsyncContextManager[Any] = nullcontext()

_open: set[Exchange] = set()


class RemoteModel:
    def __init__(self, endpoint: Endpoint, session: str = "") -> None:
        self._endpoint = endpoint
        self._session = session

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        exchange = _EXCHANGES[self._endpoint.wire](self._endpoint, request, self._session)
        started = asyncio.get_running_loop().time()
        response = None
        may_be_ollama = self._endpoint.is_self_hosted
        _open.add(exchange)
        try:
            with _sorted_errors():
                async with self._deadline(exchange, started):
                    response = await _send(exchange)
                    await _require_stream(response)
                chunks_of = _chunks_of(response, self._reader_for(response))
                async with aclosing(response), aclosing(chunks_of) as batches:
                    while True:
                        async with self._deadline(exchange, started):
                            chunks = await anext(batches, None)
                        if chunks is None:
                            break
                        if may_be_ollama and ollama.FINGERPRINT in chunks[0]:
                            await ollama.require_whole_prompt(exchange)
                        may_be_ollama = False
                        for chunk in chunks:
                            exchange.read(json.loads(chunk))
                        events = exchange.take_events()
                        for event in events:
                            yield event
                        if events and isinstance(events[-1], TextDelta) and not exchange.stop:
                            await _let_text_gather(chunks)
                exchange.complete()
        except ProviderError as error:
            if error.code in ("provider_interrupted", "provider_unreachable"):
                error.may_be_billed = response is not None  # whether a reply had begun
            error.may_be_billed |= exchange.has_output or exchange.stop is not None
            _report(error, exchange, response)
            for event in exchange.take_events():  # an error may come with the tokens that it cost
                yield event
            raise
        finally:
            _open.discard(exchange)
        for event in exchange.take_events():
            yield event

    def _reader_for(self, response: httpx2.Response) -> EventReader | AwsEventReader:
        is_binary = self._endpoint.provider == "bedrock" and _has_type(response, AWS_EVENTS)
        return AwsEventReader() if is_binary else EventReader()

    def _deadline(self, exchange: Exchange, started: float) -> AbstractAsyncContextManager[Any]:
        """On parsed events, since OpenRouter's comments would keep resetting a read timeout."""
        patience = self._endpoint.patience
        if patience is None:
            return _NO_DEADLINE
        if exchange.has_output:
            return asyncio.timeout(patience.stall)
        return asyncio.timeout_at(started + patience.first_output)


def _report(error: ProviderError, exchange: Exchange, response: httpx2.Response | None) -> None:
    """Take the keys out of the provider's words. They may quote a row, so they are not logged."""
    endpoint = exchange.endpoint
    if response is not None:
        ids = filter(None, map(response.headers.get, REQUEST_ID_HEADERS))
        error.request_id = next(ids, error.request_id)
    # In a header such as "Bearer …", the secret is the last word.
    sent = [*exchange.credentials, *dict(endpoint.headers).values()]
    secrets = [endpoint.key, *(value.rpartition(" ")[2] for value in sent)]
    error.detail = redacted(error.detail, secrets)
    error.request_id = redacted(error.request_id, secrets)
    about = (endpoint.provider, endpoint.model, error.code, error.status, error.request_id)
    logger.warning("%s %s failed: %s (HTTP %s) %s", *about)


async def _let_text_gather(just_read: list[str]) -> None:
    """A run of pieces costs as much on its way as one, so a busy process reads less often."""
    if sum(map(len, just_read)) < FULL_READ_CHARS:
        await asyncio.sleep(min(len(_open) * PAUSE_SECONDS_PER_STREAM, MAX_PAUSE_SECONDS))


async def _send(exchange: Exchange) -> httpx2.Response:
    if exchange.endpoint.vendor.is_cloud:
        return await clouds.send(exchange)
    body = to_json(exchange.body(), inf_nan_mode="null")
    headers = {**HEADERS, **exchange.headers(), "Content-Length": str(len(body))}
    http = clients.http_client(public_only=exchange.endpoint.public_only)
    request = http.build_request(
        "POST", exchange.url(), content=_once(body), headers=headers, timeout=clients.timeout()
    )
    if exchange.endpoint.headers:
        request.headers.update(exchange.endpoint.headers)
    return await http.send(request, stream=True)


def _has_type(response: httpx2.Response, content_type: str) -> bool:
    return bool(response.headers.get("content-type", "").startswith(content_type))


async def _require_stream(response: httpx2.Response) -> None:
    if response.is_success and not _has_type(response, "application/json"):
        return
    # An error may also come with status 200, as a body in place of the stream.
    status = None if response.is_success else response.status_code
    raise classify(await _error_in(response), status, response.headers.get("retry-after", ""))


async def _error_in(response: httpx2.Response) -> Any:
    body = bytearray()
    with suppress(httpx2.HTTPError):  # the status says enough
        async with aclosing(response):
            async for received in response.aiter_bytes():
                body += received
                if len(body) > MAX_ERROR_BYTES:
                    break
    try:
        return json.loads(body)
    except ValueError:
        return body.decode(errors="replace")


async def _chunks_of(
    response: httpx2.Response, reader: EventReader | AwsEventReader
) -> AsyncGenerator[list[str], None]:
    """The JSON of the events that have arrived together, and never an empty list."""
    arriving = response.aiter_bytes()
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
def _sorted_errors() -> Iterator[None]:
    """Always `from None`: the original may quote the key."""
    try:
        yield
    except AddressRefused:
        raise ProviderError("provider_address") from None
    except TimeoutError:
        raise ProviderError("provider_timeout") from None
    except (httpx2.ReadError, httpx2.RemoteProtocolError):
        raise ProviderError("provider_interrupted") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        raise ProviderError("provider_unreachable", detail=str(error)) from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise ProviderError("provider_garbled") from None
