"""HTTP clients, shared by all the turns on an event loop."""

import asyncio
import atexit
import os
from contextlib import suppress
from functools import cache
from importlib import import_module

import httpx2

from copilot import conf
from mcp_tools.addresses import no_cookies, public_client

_SILENCE_S = 300


@cache
def load() -> None:
    """Import aiohttp, which a site that is only starting can do without. Call it off the loop."""
    import_module("copilot.providers.wire.transport")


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
    from copilot.providers.wire.transport import AiohttpTransport

    return httpx2.AsyncClient(transport=AiohttpTransport(), cookies=no_cookies(), timeout=timeout())


def _close(client: httpx2.AsyncClient, loop: asyncio.AbstractEventLoop, pid: int) -> None:
    """Or aiohttp ends every management command with a complaint about its open session."""
    if loop.is_running() and pid == os.getpid():
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(client.aclose(), loop).result(timeout=1)
