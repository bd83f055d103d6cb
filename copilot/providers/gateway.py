"""The app's end: a model that is another installation's."""

import json
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import asdict

import httpx2
from django.utils import translation
from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.model import Completion, ModelError, ModelEvent, ModelRequest
from copilot.providers.errors import BILLABLE, ProviderError, classify
from copilot.providers.wire import gateway as wire
from copilot.providers.wire.clients import http_client, timeout
from mcp_tools.errors import Refusal

_EARLY_S = 10
_PASS_TIMEOUT_S = 15
_MAX_EVENT_BYTES = 16 * 2**20


class GatewayModel:
    """Makes one attempt a call. Retry and failover are the gateway's."""

    def __init__(self) -> None:
        self._pass: wire.Pass | None = None
        self._pass_ends_at = 0.0

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        url, token = await self._destination()
        completion = None
        with _sorted_errors():
            async with http_client().stream(
                "POST", url, json=asdict(request), headers=_headers(token), timeout=timeout()
            ) as response:
                _require_success(response)
                async for sent in httpx2.EventSource(response, _MAX_EVENT_BYTES):
                    if sent.data in ("", "[DONE]"):
                        continue
                    frame = json.loads(sent.data)
                    if frame["type"] == "error":
                        raise _failure(**frame["data"])
                    event = wire.decode(frame["type"], frame["data"])
                    if isinstance(event, Completion):
                        completion = event
                    elif event:
                        yield event
        if completion is None:
            raise ProviderError("provider_interrupted")
        yield completion

    async def _destination(self) -> tuple[str, str]:
        if conf.gateway_mode() == "proxy":
            return _url(wire.CHAT_PATH), conf.PROJECT_TOKEN.get()
        if self._pass is None or time.monotonic() > self._pass_ends_at:
            self._pass = await fetch_pass()
            self._pass_ends_at = time.monotonic() + self._pass.expires_in - _EARLY_S
        return self._pass.agent_endpoint, self._pass.token


async def fetch_pass() -> wire.Pass:
    with _sorted_errors():
        headers = _headers(conf.PROJECT_TOKEN.get())
        url = _url(wire.PASS_PATH)
        response = await http_client().post(url, headers=headers, timeout=_PASS_TIMEOUT_S)
        _require_success(response)
        endpoint = conf.EMBED_STREAM_URL.get() or _url(wire.CHAT_PATH)
        return wire.Pass.model_validate({**response.json(), "agent_endpoint": endpoint})


def _url(path: str) -> str:
    return f"{conf.GATEWAY_URL.get().rstrip('/')}/{path}"


def _headers(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}", "Accept-Language": translation.get_language() or ""}


def _failure(code: str, message: str, **details: object) -> Exception:
    """The gateway words its errors for users, as this installation does."""
    if details:
        return Refusal(code, message, details=details)
    error = ModelError(code, message)
    error.may_be_billed = code in BILLABLE
    return error


def _require_success(response: httpx2.Response) -> None:
    if response.is_success:
        return
    match response.status_code:
        case 401 | 403:
            message = _("The gateway did not accept this site's COPILOT_PROJECT_TOKEN.")
        case 404:
            message = _("There is no gateway at COPILOT_GATEWAY_URL, or it is switched off.")
        case 413:
            message = _("The conversation is too large (COPILOT_GATEWAY_MAX_BODY_BYTES).")
        case 503:
            message = _("The gateway has no model available just now.")
        case status:
            raise classify(None, status)
    raise ModelError("gateway_refused", message)


@contextmanager
def _sorted_errors() -> Iterator[None]:
    try:
        yield
    except (httpx2.ReadError, httpx2.RemoteProtocolError):
        raise ProviderError("provider_interrupted") from None
    except (httpx2.HTTPError, OSError):
        raise ModelError("gateway_unreachable", _("The gateway could not be reached.")) from None
    except (ValueError, LookupError, TypeError):
        raise ProviderError("provider_garbled") from None
