"""A personal ChatGPT subscription, through the private backend of the Codex CLI.

Unofficial, and never tried against the real service.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any

import httpx2
import jwt
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, ValidationError

from copilot import conf
from copilot.agent.model import Model, ModelEvent, ModelRequest
from copilot.preferences.models import ProviderConfig
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import ProviderError
from copilot.providers.wire.clients import http_client
from copilot.secrets import UnreadableSecret, seal, unseal
from mcp_tools.errors import Refusal
from mcp_tools.runtime import in_database, spawn

_CLIENT_ID = "app_EMoamEEZ73f0CkXaXp7hrann"  # the Codex CLI's own, which is public
_ACCOUNT_CLAIM = "https://api.openai.com/auth"
_EARLY_S = 120
_REFRESH_TIMEOUT_S = 20
_LOCK = timedelta(seconds=45)

_Token = Annotated[str, Field(pattern=r"^[!-~]+$", max_length=16_000, repr=False)]


class Login(BaseModel, hide_input_in_errors=True):
    access_token: _Token
    refresh_token: _Token
    account_id: _Token

    @property
    def has_expired(self) -> bool:
        """A token that states no expiry is used until the backend refuses it."""
        expiry = _claims(self.access_token).get("exp")
        return isinstance(expiry, int | float) and expiry < time.time() + _EARLY_S


class _AuthFile(BaseModel, hide_input_in_errors=True):
    tokens: dict[str, Any]


def normalise(pasted: str) -> str:
    """The three values that are needed. The file may hold other secrets, which are dropped."""
    try:
        tokens = _AuthFile.model_validate_json(pasted).tokens
        claimed = _claims(tokens.get("id_token")).get(_ACCOUNT_CLAIM, {})
        account = tokens.get("account_id") or claimed.get("chatgpt_account_id")
        return Login.model_validate({**tokens, "account_id": account}).model_dump_json()
    except (ValidationError, AttributeError):
        message = _("That is not a Codex login. Run “codex login” and paste ~/.codex/auth.json.")
        raise Refusal("invalid_key", message) from None


class CodexModel:
    def __init__(self, endpoint: Endpoint, connect: Callable[[Endpoint], Model], row: int) -> None:
        self._endpoint = endpoint
        self._connect = connect
        self._rows = ProviderConfig.objects.filter(pk=row)
        self._login = Login.model_validate_json(endpoint.key)

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        is_stale = self._login.has_expired
        while True:
            if is_stale:
                # A refresh token works once, so a stopped turn must not lose its successor.
                renewal = asyncio.wrap_future(spawn(_renew(self._rows, self._login)))
                renewed = await asyncio.shield(renewal)
                if isinstance(renewed, str):
                    raise ProviderError(renewed)
                self._login = renewed
            login = self._login
            endpoint = replace(self._endpoint, key=login.access_token, account=login.account_id)
            try:
                async with aclosing(self._connect(endpoint).stream(request)) as events:
                    async for event in events:
                        yield event
                return
            except ProviderError as error:
                if error.status != 401:
                    raise
                if is_stale:
                    raise ProviderError("codex_signed_out") from None
                is_stale = True


async def _renew(rows: QuerySet[ProviderConfig], stale: Login) -> Login | str:
    """The login that follows `stale`, whichever worker gets it; or an error's code."""
    while not await in_database(_lock, rows):
        if not await in_database(rows.exists):
            return "codex_signed_out"
        await asyncio.sleep(0.1)
    try:
        row = await in_database(rows.get)
        login = Login.model_validate_json(unseal(row.sealed_key, row.secret_context()))
        if login != stale:
            return login
        answer = await http_client().post(
            conf.CODEX_TOKEN_URL.get(),
            json={
                "client_id": _CLIENT_ID,
                "grant_type": "refresh_token",
                "refresh_token": login.refresh_token,
            },
            timeout=_REFRESH_TIMEOUT_S,
        )
        if answer.status_code in (400, 401):
            return "codex_signed_out"
        given = {name: value for name, value in answer.raise_for_status().json().items() if value}
        login = Login.model_validate(login.model_dump() | given)
        sealed = seal(login.model_dump_json(), row.secret_context())
        await in_database(rows.filter(sealed_key=row.sealed_key).update, sealed_key=sealed)
        return login
    except (UnreadableSecret, ProviderConfig.DoesNotExist):
        return "codex_signed_out"
    except (httpx2.HTTPError, ValueError, AttributeError):
        return "provider_unavailable"
    finally:
        await in_database(rows.update, locked_until=None)


def _lock(rows: QuerySet[ProviderConfig]) -> bool:
    """A lease in the row, so that no connection is held while OpenAI is asked."""
    now = timezone.now()
    return bool(rows.exclude(locked_until__gt=now).update(locked_until=now + _LOCK))


def _claims(token: Any) -> dict[str, Any]:
    with suppress(jwt.InvalidTokenError):
        return jwt.decode(token, options={"verify_signature": False})
    return {}
