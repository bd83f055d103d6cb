"""HTTP and SDK clients, shared by all the turns on an event loop."""

import asyncio
import atexit
import os
from contextlib import suppress
from functools import cache, lru_cache, partial
from importlib import import_module
from ssl import SSLContext
from typing import Any

import httpx2

from copilot import conf
from copilot.addresses import no_cookies, public_client
from copilot.providers.endpoint import Endpoint

_KEEP_ALIVE_S = 4
_SILENCE_S = 300


@cache
def load_sdk(name: str) -> Any:
    """The first call takes up to seconds, so make it off the event loop."""
    for needed in ("aiohttp", "openai"):  # by `http_client`, whichever SDK uses it
        import_module(needed)
    return import_module(name)


def timeout() -> httpx2.Timeout:
    return httpx2.Timeout(_SILENCE_S, connect=conf.CONNECT_TIMEOUT_MS.get() / 1000)


def http_client(*, public_only: bool = False) -> httpx2.AsyncClient:
    return _http_client(asyncio.get_running_loop(), public_only)


def sdk_client(sdk: str, endpoint: Endpoint) -> Any:
    http = http_client(public_only=endpoint.public_only)
    url = endpoint.base_url.rstrip("/")
    if sdk == "anthropic":
        url = url.removesuffix("/v1")  # its SDK adds that, unlike OpenAI's
    return _sdk_client(sdk, http, url, endpoint.key)


@cache
def _http_client(loop: asyncio.AbstractEventLoop, public_only: bool) -> httpx2.AsyncClient:
    client = public_client() if public_only else _operators_client()
    atexit.register(_close, client, loop, os.getpid())
    return client


def _operators_client() -> httpx2.AsyncClient:
    client = load_sdk("openai").DefaultAioHttpClient(follow_redirects=False, cookies=no_cookies())
    # Under it aiohttp has a cookie jar of its own, for direct requests and for each proxy.
    for transport in filter(None, [client._transport, *client._mounts.values()]):
        transport.client = partial(_session, transport.ssl_context)
    return client  # type: ignore[no-any-return]


def _session(context: SSLContext) -> Any:
    aiohttp = load_sdk("aiohttp")
    # Turns are limited where they are admitted. A limit here would queue them unseen.
    connector = aiohttp.TCPConnector(ssl=context, limit=0, keepalive_timeout=_KEEP_ALIVE_S)
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())


@lru_cache(maxsize=256)
def _sdk_client(sdk: str, http: httpx2.AsyncClient, base_url: str, key: str) -> Any:
    # Given no key, an SDK takes the operator's from the environment; Ollama accepts any.
    options = {"api_key": key or "none", "base_url": base_url, "max_retries": 0}
    if sdk == "anthropic":
        client = load_sdk(sdk).AsyncAnthropic(http_client=http, open_telemetry=False, **options)
    else:
        client = load_sdk(sdk).AsyncOpenAI(http_client=http, **options)
        client.organization = client.project = client.admin_api_key = None
    # Both SDKs fill this from *_CUSTOM_HEADERS, and no argument stops them.
    client._custom_headers = {}
    return client


def _close(client: httpx2.AsyncClient, loop: asyncio.AbstractEventLoop, pid: int) -> None:
    """Or aiohttp ends every management command with a complaint about its open session."""
    if loop.is_running() and pid == os.getpid():
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(client.aclose(), loop).result(timeout=1)
