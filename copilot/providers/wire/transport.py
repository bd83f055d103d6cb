"""httpx's interface over aiohttp, whose pool stays cheap with a thousand streams open.

The OpenAI SDK has such a transport too. It would share cookies between tenants, queue the
streams past its limit unseen, and wake the event loop for each of a model's pieces of text.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cached_property
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
from django.http.request import validate_host

KEEP_ALIVE_SECONDS = 4


class AiohttpTransport(httpx2.AsyncBaseTransport):
    """It obeys `HTTPS_PROXY`, `NO_PROXY` and their like, and `SSL_CERT_FILE`."""

    def __init__(self) -> None:
        self._proxies = getproxies()
        # `proxy_bypass` knows neither `*.example.com` nor `::1`.
        self._direct = self._proxies.get("no", "").replace("*.", ".").replace(",", " ").split()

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
                # Unlike `sock_connect`, this covers the name's look-up and a proxy's tunnel.
                timeout=aiohttp.ClientTimeout(
                    connect=seconds["connect"], sock_read=seconds["read"]
                ),
            )
        return httpx2.Response(
            response.status, headers=response.raw_headers, stream=_Body(response), request=request
        )

    async def aclose(self) -> None:
        await self._session.close()

    def _proxy_for(self, url: httpx2.URL) -> str | None:
        proxy = self._proxies.get(url.scheme) or self._proxies.get("all")
        if not proxy or proxy_bypass(url.netloc.decode()) or validate_host(url.host, self._direct):
            return None
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not proxy.lower().startswith(("http://", "https://")):
            raise httpx2.ProxyError("The environment's proxy is not an HTTP proxy.")
        return proxy


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response
        protocol = response.connection.protocol if response.connection else None
        self._closed = None if protocol is None else protocol.closed
        if self._closed:
            # Once for each connection, or asyncio would log the loss of an idle one as an error.
            self._closed.remove_done_callback(asyncio.Future.exception)
            self._closed.add_done_callback(asyncio.Future.exception)
            self._closed.add_done_callback(self._wake_the_reader)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _as_httpx_errors(httpx2.ReadError):
            while received := await self._response.content.readany():
                with self._left_in_the_socket():
                    yield received

    async def aclose(self) -> None:
        if self._closed:
            self._closed.remove_done_callback(self._wake_the_reader)
        self._response.release()

    def _wake_the_reader(self, closed: asyncio.Future[None]) -> None:
        """At a malformed chunk aiohttp hangs up and stops its timer, but lets the reader wait."""
        content = self._response.content
        if not (content.is_eof() or content.exception()):
            content.set_exception(aiohttp.ClientPayloadError("The reply is malformed."))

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
    """Some of aiohttp's errors quote an address, and that of a proxy may hold a password."""
    try:
        yield
    except aiohttp.ClientHttpProxyError as error:
        raise kind(f"The proxy answered {error.status} {error.message}") from None
    except aiohttp.ClientResponseError as error:
        raise kind(error.message) from None
    except aiohttp.InvalidURL:
        raise kind("The address of the provider or of the proxy is malformed.") from None
    except aiohttp.ServerTimeoutError as error:
        raise httpx2.TimeoutException(str(error)) from error
    except aiohttp.ClientError as error:
        raise kind(str(error)) from error
