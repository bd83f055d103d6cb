from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django.core import checks
from django.core.exceptions import FieldDoesNotExist

from copilot import conf
from copilot.hosts.accounts import user_field
from copilot.hosts.claims import MIN_SECRET_CHARS

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@checks.register("copilot")
def check_jwt(**kwargs: Any) -> list[checks.CheckMessage]:
    if not any(
        s.get() for s in (conf.JWT_ISSUER, conf.JWT_AUDIENCE, conf.JWT_SECRET, conf.JWT_JWKS_URL)
    ):
        return []
    return [
        checks.Error("The settings for JWTs are not complete or not safe.", hint, id="copilot.E502")
        for hint in _faults()
    ]


def _faults() -> Iterator[str]:
    secret, url = conf.JWT_SECRET.get(), conf.JWT_JWKS_URL.get()
    yield from (f"Set {s.name}." for s in (conf.JWT_ISSUER, conf.JWT_AUDIENCE) if not s.get())
    if bool(secret) == bool(url):
        yield f"Set either {conf.JWT_SECRET.name} or {conf.JWT_JWKS_URL.name}."
    if 0 < len(secret) < MIN_SECRET_CHARS:
        yield f"Give {conf.JWT_SECRET.name} at least {MIN_SECRET_CHARS} random characters."
    parts = urlsplit(url)
    if (
        url
        and parts.scheme != "https"
        and (parts.scheme != "http" or parts.hostname not in LOOPBACK)
    ):
        yield f"{conf.JWT_JWKS_URL.name} must begin with https://."
    try:
        user_field()
    except FieldDoesNotExist:
        yield f"{conf.JWT_USER_FIELD.name} must name a field of the user model."
