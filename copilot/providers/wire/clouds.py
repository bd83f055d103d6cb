"""Azure, Bedrock and Vertex. Their SDKs' clients find the credentials, sign and send.

The reply is read here as any other is. No address in this module comes from a user or a tenant.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, cast

import httpx2

from copilot import conf
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import ProviderError
from copilot.providers.wire import clients
from copilot.providers.wire.exchange import Exchange

AZURE_SCOPE = "https://cognitiveservices.azure.com/.default"

# What the extra of each cloud's name installs.
_MODULES = {
    "azure": ("azure.identity",),
    "bedrock": ("anthropic", "boto3"),
    "vertex": ("anthropic", "google.auth"),
}
_SDKS = {"chat": "openai", "responses": "openai", "messages": "anthropic"}
_CREDENTIAL_HEADERS = ("authorization", "x-amz-security-token")

_sending: ContextVar[Exchange] = ContextVar("sending")


def default_url(provider: str) -> str:
    """Empty where the settings do not say enough. No region is ever assumed."""
    if provider == "bedrock" and (region := conf.aws_region()):
        return f"https://bedrock-runtime.{region}.amazonaws.com"
    if provider == "vertex" and (location := conf.GOOGLE_CLOUD_LOCATION.get()):
        if location in ("us", "eu"):
            return f"https://aiplatform.{location}.rep.googleapis.com/v1"
        prefix = "" if location == "global" else f"{location}-"
        return f"https://{prefix}aiplatform.googleapis.com/v1"
    return ""


def is_installed(provider: str, *, has_key: bool) -> bool:
    return all(map(_can_import, _modules_for(provider, has_key)))


def load(endpoint: Endpoint) -> None:
    """Import the SDK. It takes seconds, so call it off the event loop."""
    for name in (_SDKS[endpoint.wire], *_modules_for(endpoint.provider, bool(endpoint.key))):
        import_module(name)


def _modules_for(provider: str, has_key: bool) -> tuple[str, ...]:
    return () if provider == "azure" and has_key else _MODULES[provider]


@cache
def _can_import(name: str) -> bool:
    return all(map(find_spec, (name.partition(".")[0], name)))


async def send(exchange: Exchange) -> httpx2.Response:
    """The response, of any status, with a stream's body still unread."""
    endpoint, body = exchange.endpoint, exchange.body()
    sdk = import_module(_SDKS[endpoint.wire])
    http = clients.http_client()
    if _note_credentials not in http.event_hooks["request"]:
        http.event_hooks["request"].append(_note_credentials)
    outer = _sending.set(exchange)
    try:
        client = _client(endpoint, _place(endpoint.provider), http)
        response = await client.post(exchange.path, cast_to=httpx2.Response, body=body, stream=True)
    except sdk.APIStatusError as error:
        response = error.response
    except sdk.APIConnectionError as error:
        raise ProviderError("provider_unreachable", detail=str(error.__cause__ or error)) from None
    except Exception as error:  # each library in a chain of credentials has its own exceptions
        raise ProviderError("provider_credentials", detail=str(error)) from None
    finally:
        _sending.reset(outer)
    return cast(httpx2.Response, response)


async def _note_credentials(request: httpx2.Request) -> None:
    """Only the SDK knows the tokens that it sends, and they have to be taken out of any error."""
    if exchange := _sending.get(None):
        exchange.credentials = [request.headers.get(name, "") for name in _CREDENTIAL_HEADERS]


def _place(provider: str) -> tuple[str, str]:
    """The region and the project."""
    if provider == "vertex":
        return conf.GOOGLE_CLOUD_LOCATION.get(), conf.GOOGLE_CLOUD_PROJECT.get()
    return conf.aws_region() if provider == "bedrock" else "", ""


@lru_cache(maxsize=32)
def _client(endpoint: Endpoint, place: tuple[str, str], http: httpx2.AsyncClient) -> Any:
    """Kept, since a client holds its access token until that expires."""
    (region, project), url, key = place, endpoint.base_url.rstrip("/"), endpoint.key
    common: dict[str, Any] = {
        "http_client": http,
        "default_headers": dict(endpoint.headers),
        "timeout": clients.timeout(),
        "max_retries": 0,  # each attempt has to pass the quotas
    }
    if endpoint.wire == "messages":
        from anthropic import AsyncAnthropicBedrock, AsyncAnthropicVertex

        common |= {"base_url": url, "open_telemetry": False}
        if endpoint.provider == "bedrock":
            return AsyncAnthropicBedrock(aws_region=region, api_key=key or None, **common)
        token = key or None
        return AsyncAnthropicVertex(region=region, project_id=project, access_token=token, **common)

    from openai import AsyncOpenAI
    from openai.providers import vertex

    if endpoint.provider == "azure":
        resource = url.removesuffix("/v1").removesuffix("/openai")
        return AsyncOpenAI(base_url=f"{resource}/openai/v1", api_key=key or _entra_id(), **common)
    url = f"{url}/projects/{project}/locations/{region}/endpoints/openapi"
    provider = vertex(base_url=url, token_provider=(lambda: key) if key else None)
    return AsyncOpenAI(provider=provider, **common)


def _entra_id() -> Callable[[], Awaitable[str]]:
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    get_token = get_bearer_token_provider(DefaultAzureCredential(), AZURE_SCOPE)
    return partial(asyncio.to_thread, get_token)
