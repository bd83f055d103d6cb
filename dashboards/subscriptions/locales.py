"""The language and the time zone in which a user gets their mail."""

import time
from contextlib import suppress
from typing import Any

from django.dispatch import receiver

from copilot.signals import turn_finished
from dashboards import conf
from dashboards.models import LastLocale, Subscription
from mcp_tools import Caller
from mcp_tools.bearer import localize
from mcp_tools.errors import Refusal
from mcp_tools.internals.statements import upsert

MAX_KNOWN = 10_000
KNOWN_FOR_S = 3600  # after which a change made through another process is overwritten

# What this process last stored for each user, so that a request seldom costs a query.
_known: dict[tuple[Any, str], object] = {}


def remember_locale(caller: Caller, has_language: bool = True) -> None:
    stated = {"language": caller.language} if has_language else {}
    if caller.has_own_time_zone:
        stated["time_zone"] = caller.time_zone.key
    key = caller.user.pk, caller.tenant
    state = stated, caller.token and caller.token.digest, time.time() // KNOWN_FOR_S
    if not stated or _known.get(key) == state:
        return
    locale = LastLocale(user=caller.user, tenant=caller.tenant, **stated)
    upsert([locale], unique=["user", "tenant"], changed=list(stated))
    if len(_known) >= MAX_KNOWN:
        _known.clear()
    _known[key] = state


@receiver(turn_finished)
def remember_locale_of_turn(caller: Caller, **kwargs: Any) -> None:
    if caller.entrance == "chat" and conf.is_enabled():
        remember_locale(caller)


def caller_for(user: Any, subscription: Subscription) -> Caller:
    """The user with the rights of this moment. No token stands behind a mail."""
    caller = Caller(user, subscription.tenant, entrance="mail", is_on_page=True)
    for locale in filter(None, [subscription, LastLocale.objects.of(caller).first()]):
        with suppress(Refusal):  # the system has dropped that zone's name
            localize(caller, locale.time_zone, locale.language)
    return caller
