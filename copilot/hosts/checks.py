from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django.core import checks
from django.core.exceptions import FieldDoesNotExist

from copilot.hosts import conf
from copilot.hosts.accounts import user_field
from copilot.hosts.claims import MIN_SECRET_CHARS

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@checks.register("copilot")
def check_jwt(**kwargs: Any) -> list[checks.CheckMessage]:
    if not any(s.get() for s in (conf.ISSUER, conf.AUDIENCE, conf.SECRET, conf.JWKS_URL)):
        return []
    return [
        checks.Error("The settings for JWTs are not complete or not safe.", hint, id="copilot.E502")
        for hint in _faults()
    ]


def _faults() -> Iterator[str]:
    secret, url = conf.SECRET.get(), conf.JWKS_URL.get()
    yield from (f"Set {s.name}." for s in (conf.ISSUER, conf.AUDIENCE) if not s.get())
    if bool(secret) == bool(url):
        yield f"Set either {conf.SECRET.name} or {conf.JWKS_URL.name}."
    if 0 < len(secret) < MIN_SECRET_CHARS:
        yield f"Give {conf.SECRET.name} at least {MIN_SECRET_CHARS} random characters."
    parts = urlsplit(url)
    if (
        url
        and parts.scheme != "https"
        and (parts.scheme != "http" or parts.hostname not in LOOPBACK)
    ):
        yield f"{conf.JWKS_URL.name} must begin with https://."
    try:
        user_field()
    except FieldDoesNotExist:
        yield f"{conf.USER_FIELD.name} must name a field of the user model."
