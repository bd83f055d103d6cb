"""From an `Authorization` header to a caller, for every entrance."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from mcp_tools.auth.tokens import PREFIX, find_token
from mcp_tools.caller import Caller
from mcp_tools.errors import Refusal
from mcp_tools.versioned import VersionedRows, prefetch

# Each gets a credential that is not one of our tokens, and returns a caller if it is its own.
other_authenticators: list[Callable[[str], Caller | None]] = []
# Each may turn an authenticated caller away, by raising a `Refusal`.
entry_checks: list[Callable[[Caller], None]] = []


def authenticate(
    header: str, entrance: str = "api", needs: Iterable[VersionedRows[Any]] = (), resource: str = ""
) -> Caller:
    """Raises a 401 for a bad credential, and a 403 if the host turns its user away."""
    scheme, _space, credential = header.strip().partition(" ")
    caller = _identify(credential.strip(), resource) if scheme.lower() == "bearer" else None
    if caller is None:
        message = _("Send a valid token in the header “Authorization: Bearer TOKEN”.")
        raise Refusal("unauthorized", message, 401)
    caller.entrance = entrance
    prefetch(caller, needs)
    localize(caller, language=translation.get_language())
    require_entry(caller)
    return caller


def require_entry(caller: Caller) -> None:
    caller.require_admitted()
    for check in entry_checks:
        check(caller)


def _identify(credential: str, resource: str) -> Caller | None:
    if not credential.isascii():
        return None
    if credential.startswith(PREFIX):
        token = find_token(credential, resource)
        return Caller(token.user, token.tenant, token) if token else None
    return next(filter(None, (identify(credential) for identify in other_authenticators)), None)


def require_scope(caller: Caller, scope: str) -> None:
    if scope not in caller.scopes:
        message = _("This token lacks the scope “%(scope)s”.") % {"scope": scope}
        raise Refusal("not_permitted", message, 403)


def localize(caller: Caller, time_zone: str | None = None, language: str | None = None) -> None:
    """Apply what a client says of its user. A language that the site lacks changes nothing."""
    if time_zone:
        if (name := _time_zones().get(time_zone.strip().lower())) is None:
            message = _("“%(name)s” is not a time zone. Use a name such as America/Sao_Paulo.")
            raise Refusal("invalid_time_zone", message % {"name": time_zone[:64]})
        caller.time_zone, caller.has_own_time_zone = ZoneInfo(name), True
    if language and settings.USE_I18N:
        with suppress(LookupError):
            code = translation.to_language(language.strip())
            caller.language = translation.get_supported_language_variant(code)


@cache
def _time_zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
