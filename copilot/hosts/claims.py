"""Checking a JWT of the host's identity provider."""

import logging
import time
from functools import lru_cache
from typing import Any

import jwt
from django.utils.translation import gettext as _

from copilot import conf
from mcp_tools.errors import Refusal

logger = logging.getLogger(__name__)

SHARED_ALGORITHMS = ["HS256", "HS384", "HS512"]
# Never one of the shared kind, whose key would be there for anyone to read.
PUBLIC_ALGORITHMS = [
    *(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
]
MIN_SECRET_CHARS = 32
LEEWAY_S = 10  # for clocks that differ
JWKS_TIMEOUT_S = 3
JWKS_RETRY_AFTER_S = 10


def is_configured() -> bool:
    has_key = len(conf.JWT_SECRET.get()) >= MIN_SECRET_CHARS or conf.JWT_JWKS_URL.get()
    return bool(has_key and conf.JWT_ISSUER.get() and conf.JWT_AUDIENCE.get())


def verified_claims(credential: str) -> dict[str, Any]:
    """Raises a 401 that names the fault, or a 503 if the provider's keys cannot be had."""
    try:
        key, algorithms = _key_for(jwt.get_unverified_header(credential))
        return jwt.decode(
            credential,
            key,
            algorithms,
            issuer=conf.JWT_ISSUER.get(),
            audience=conf.JWT_AUDIENCE.get(),
            leeway=LEEWAY_S,
            # Hosts often give a numeric id as the subject.
            options={"require": ["exp"], "verify_sub": False},
        )
    except jwt.PyJWTError as error:
        raise not_accepted(str(error)[:200]) from None


def not_accepted(cause: str) -> Refusal:
    return Refusal("unauthorized", _("This JWT is not accepted: %s") % cause, 401)


def _key_for(header: dict[str, Any]) -> tuple[Any, list[str]]:
    if url := conf.JWT_JWKS_URL.get():
        return _key_set(url).get_signing_key(header.get("kid", "")), PUBLIC_ALGORITHMS
    return conf.JWT_SECRET.get(), SHARED_ALGORITHMS


class _KeySet(jwt.PyJWKClient):
    """While the provider is down, requests are refused at once instead of queueing to ask it."""

    _retry_at = 0.0

    def fetch_data(self) -> Any:
        if time.monotonic() >= self._retry_at:
            try:
                return super().fetch_data()
            except (jwt.PyJWTError, OSError, ValueError) as error:
                logger.warning("The keys at %s could not be read: %s", self.uri, error)
                self._retry_at = time.monotonic() + JWKS_RETRY_AFTER_S
        message = _("The identity provider's keys could not be read. Try again shortly.")
        raise Refusal("keys_unavailable", message, 503, {"retryAfter": JWKS_RETRY_AFTER_S})


@lru_cache(maxsize=1)
def _key_set(url: str) -> _KeySet:
    return _KeySet(url, timeout=JWKS_TIMEOUT_S)
