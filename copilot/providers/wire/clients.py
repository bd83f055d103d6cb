"""HTTP clients, shared by all the turns on an event loop."""

import asyncio
import atexit
import os
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from ssl import SSLContext
from typing import Any

import httpx2

from copilot import conf
from mcp_tools.addresses import no_cookies, public_client

_KEEP_ALIVE_S = 4
_SILENCE_S = 300


@cache
def load() -> None:
    """Import what the clients need. It takes up to seconds, so call it off the event loop."""
    for needed in ("aiohttp", "openai"):
        import_module(needed)


def timeout() -> httpx2.Timeout:
    return httpx2.Timeout(_SILENCE_S, connect=conf.CONNECT_TIMEOUT_MS.get() / 1000)


def http_client(*, public_only: bool = False) -> httpx2.AsyncClient:
    return _http_client(asyncio.get_running_loop(), public_only)


@cache
def _http_client(loop: asyncio.AbstractEventLoop, public_only: bool) -> httpx2.AsyncClient:
    client = public_client() if public_only else _operators_client()
    atexit.register(_close, client, loop, os.getpid())
    return client


def _operators_client() -> httpx2.AsyncClient:
    client = import_module("openai").DefaultAioHttpClient(
        follow_redirects=False, cookies=no_cookies()
    )
    # Under it aiohttp has a cookie jar of its own, for direct requests and for each proxy.
    for transport in filter(None, [client._transport, *client._mounts.values()]):
        transport.client = partial(_session, transport.ssl_context)
    return client  # type: ignore[no-any-return]


def _session(context: SSLContext) -> Any:
    aiohttp = import_module("aiohttp")
    # Turns are limited where they are admitted. A limit here would queue them unseen.
    connector = aiohttp.TCPConnector(ssl=context, limit=0, keepalive_timeout=_KEEP_ALIVE_S)
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())


def _close(client: httpx2.AsyncClient, loop: asyncio.AbstractEventLoop, pid: int) -> None:
    """Or aiohttp ends every management command with a complaint about its open session."""
    if loop.is_running() and pid == os.getpid():
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(client.aclose(), loop).result(timeout=1)
