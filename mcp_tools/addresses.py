"""Requests to addresses that someone other than the operator may have chosen.

`public_client()` looks a host up once, refuses it unless all of its addresses are public, and
connects to an address that it checked, so a name cannot change its meaning in between.
"""

import socket
from collections.abc import AsyncIterator
from contextlib import suppress
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpx2
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from mcp_tools import conf
from mcp_tools.runtime.threads import in_lane

MAX_URL_CHARS = 500
_NAT64 = ip_network("64:ff9b::/96")


class AddressRefused(httpx2.ConnectError):
    """Its text is fit to show to whoever typed the URL."""


def system_resolver(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def parse_url(text: str) -> httpx2.URL:
    """Check a URL's form, without looking it up."""
    url = None
    with suppress(httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL(text.strip())
    if url is None or url.scheme not in ("http", "https") or not url.host or "%" in url.host:
        raise AddressRefused(_("Give a full address, such as https://example.com/v1."))
    if not 0 < _port(url) < 65536:
        raise AddressRefused(_("The address has an impossible port number."))
    if len(str(url)) > MAX_URL_CHARS:
        raise AddressRefused(_("An address has at most %d characters.") % MAX_URL_CHARS)
    if url.userinfo:
        raise AddressRefused(_("An address must not contain a user name or a password."))
    return url


def check_url(text: str) -> list[str]:
    """The addresses at which the URL may be reached. Blocks while it looks the host up."""
    url = parse_url(text)
    allowed = {entry.lower() for entry in conf.ALLOWED_PRIVATE_HOSTS.get()}
    addresses = _look_up(url.raw_host.decode())
    is_listed = bool({url.host, f"{url.host}:{_port(url)}", url.netloc.decode()} & allowed)
    if not addresses or not (is_listed or all(map(_is_public, addresses))):
        # One message for both, or it would tell which internal names exist.
        raise AddressRefused(
            _(
                "%(host)s is not a public address. An operator can allow a private one in "
                "COPILOT_ALLOWED_PRIVATE_HOSTS."
            )
            % {"host": url.host}
        )
    return [str(address) for address in addresses]


def no_cookies() -> CookieJar:
    """A jar that stores nothing, or a shared client would send one user's cookies for another."""
    return CookieJar(DefaultCookiePolicy(allowed_domains=[]))


def public_client(*, max_response_bytes: int = 32 * 2**20, **options: Any) -> httpx2.AsyncClient:
    """A client that reaches public addresses only. It keeps no cookies and uses no proxy."""
    return httpx2.AsyncClient(
        transport=PublicTransport(max_response_bytes),
        cookies=no_cookies(),
        trust_env=False,
        **options,
    )


class PublicTransport(httpx2.AsyncBaseTransport):
    def __init__(self, max_response_bytes: int) -> None:
        self._max_response_bytes = max_response_bytes
        # Connections are pooled by address here, so a kept one could serve a second host name
        # without that name's certificate being checked.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        self._inner = httpx2.AsyncHTTPTransport(limits=limits)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        # Not the loop's own threads: a name that is slow to resolve would hold up every provider.
        *others, last = await in_lane("addresses", request.url.host, check_url, str(request.url))
        for address in others:
            with suppress(httpx2.ConnectError):
                return await self._send(request, address)
        return await self._send(request, last)

    async def _send(self, request: httpx2.Request, address: str) -> httpx2.Response:
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
        )
        # A compressed body could unpack to far more than the limit.
        pinned.headers["Accept-Encoding"] = "identity"
        response = await self._inner.handle_async_request(pinned)
        response.headers.pop("Content-Encoding", None)
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Limited(response.stream, self._max_response_bytes)
        return response

    async def aclose(self) -> None:
        await self._inner.aclose()


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, limit: int) -> None:
        self._stream = stream
        self._limit = limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > self._limit:
                raise httpx2.ReadError(f"The response is larger than {self._limit} bytes.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _port(url: httpx2.URL) -> int:
    return url.port if url.port is not None else {"http": 80, "https": 443}[url.scheme]


def _look_up(host: str) -> list[IPv4Address | IPv6Address]:
    with suppress(ValueError):
        return [ip_address(host)]
    try:
        return [
            ip_address(found)
            for found in dict.fromkeys(import_string(conf.ADDRESS_RESOLVER.get())(host))
        ]
    except (OSError, UnicodeError):
        return []


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return _is_public(IPv4Address(address.packed[-4:]))
        if carried := address.ipv4_mapped or address.sixtofour:
            return _is_public(carried)
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)
