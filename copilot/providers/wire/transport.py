"""httpx's interface over aiohttp, whose pool stays cheap with a thousand streams open.

The OpenAI SDK has such a transport too. It would share cookies between tenants, queue the
streams past its limit unseen, and wake the event loop for each of a model's pieces of text.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cached_property
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

KEEP_ALIVE_SECONDS = 4


class AiohttpTransport(httpx2.AsyncBaseTransport):
    """It obeys `HTTPS_PROXY`, `NO_PROXY` and their like, and `SSL_CERT_FILE`."""

    def __init__(self) -> None:
        self._proxies = getproxies()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        # Turns are limited where they are admitted, so connections have no limit here.
        connector = aiohttp.TCPConnector(
            ssl=httpx2.create_ssl_context(), limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS
        )
        jar = aiohttp.DummyCookieJar()
        return aiohttp.ClientSession(connector=connector, cookie_jar=jar, auto_decompress=False)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        seconds = request.extensions["timeout"]
        request.headers.pop("transfer-encoding", None)  # aiohttp sets it where it is needed
        is_bytes = isinstance(request.stream, httpx2.ByteStream)
        with _as_httpx_errors(httpx2.ConnectError):
            response = await self._session.request(
                request.method,
                str(request.url),
                headers=request.headers.multi_items(),
                data=(request.read() or None) if is_bytes else request.stream,
                allow_redirects=False,
                proxy=self._proxy_for(request.url),
                timeout=aiohttp.ClientTimeout(
                    sock_connect=seconds["connect"], sock_read=seconds["read"]
                ),
            )
        return httpx2.Response(
            response.status, headers=response.raw_headers, stream=_Body(response), request=request
        )

    async def aclose(self) -> None:
        await self._session.close()

    def _proxy_for(self, url: httpx2.URL) -> str | None:
        proxy = self._proxies.get(url.scheme) or self._proxies.get("all")
        if not proxy or proxy_bypass(url.netloc.decode()):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _as_httpx_errors(httpx2.ReadError):
            while received := await self._response.content.readany():
                with self._left_in_the_socket():
                    yield received

    async def aclose(self) -> None:
        self._response.release()

    @contextmanager
    def _left_in_the_socket(self) -> Iterator[None]:
        """What arrives until the reader asks again waits in the kernel, and costs one read."""
        # After the body's last byte the connection is the pool's, and the response has none.
        socket = self._response.connection and self._response.connection.transport
        if socket:
            socket.pause_reading()
        yield
        # A reader that leaves never comes here, and its unread body closes the connection.
        if socket and not socket.is_closing():
            socket.resume_reading()


@contextmanager
def _as_httpx_errors(kind: type[httpx2.TransportError]) -> Iterator[None]:
    try:
        yield
    except aiohttp.ServerTimeoutError as error:
        raise httpx2.TimeoutException(str(error)) from error
    except aiohttp.ClientError as error:
        raise kind(str(error)) from error
