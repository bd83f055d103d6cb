"""Ollama cuts a prompt that is too long and says nothing, so it has to be asked for its window."""

import asyncio
from contextlib import suppress

import httpx2

from copilot.providers import windows
from copilot.providers.errors import ProviderError
from copilot.providers.wire import clients
from copilot.providers.wire.exchange import Exchange

FINGERPRINT = '"fp_ollama"'  # in every chunk of its replies
TIMEOUT_SECONDS = 3


async def require_whole_prompt(exchange: Exchange) -> None:
    """Call it when a reply begins: only then is the model loaded, and its window settled."""
    endpoint = exchange.endpoint
    if not windows.learned(endpoint):
        windows.learn(endpoint, await _ask_for_window(exchange))
    window = windows.learned(endpoint)
    if window and windows.needed_for(exchange.request) > window:
        error = ProviderError("provider_context", detail=f"Ollama's context length is {window}.")
        error.window, error.may_be_billed = window, True
        raise error


async def _ask_for_window(exchange: Exchange) -> int:
    endpoint = exchange.endpoint
    url = f"{endpoint.base_url.rstrip('/').removesuffix('/v1')}/api/ps"
    http = clients.http_client(public_only=endpoint.public_only)
    headers = httpx2.Headers(exchange.headers())
    headers.update(endpoint.headers)
    names = {endpoint.model.lower(), f"{endpoint.model}:latest".lower()}
    # A proxy in front of it may pass on nothing but /v1.
    with suppress(httpx2.HTTPError, OSError, ValueError, LookupError, TypeError):
        async with asyncio.timeout(TIMEOUT_SECONDS):
            loaded = (await http.get(url, headers=headers)).json()["models"]
        return next((int(m["context_length"]) for m in loaded if m["name"].lower() in names), 0)
    return 0
