"""From a login to a token: the one place where a cookie counts."""

from datetime import datetime
from typing import NotRequired

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.http import require_POST
from typing_extensions import TypedDict

from mcp_tools import Caller
from mcp_tools.api import JsonAnswer, json_response, operation
from mcp_tools.api.http import refusal_response
from mcp_tools.auth.logins import issue_login_token
from mcp_tools.bearer import localize
from mcp_tools.caller import get_adapter
from mcp_tools.errors import Refusal


class SessionForm(TypedDict):
    login: NotRequired[str]


class SessionJson(TypedDict):
    token: str
    expiresAt: datetime


def signed_in_caller(request: HttpRequest) -> Caller:
    user = getattr(request, "user", None)
    if not (user and user.is_authenticated):
        raise Refusal("signed_out", _("You are signed out. Sign in again to continue."), 401)
    caller = Caller(user, get_adapter().get_tenant(request))
    localize(caller, language=get_language())
    caller.require_admitted()
    return caller


def fingerprint(caller: Caller) -> str:
    """Whose a page is. It keys what the browser remembers, which a tab's next user must not see."""
    identity = f"{caller.user.pk}:{caller.tenant}"
    return salted_hmac("copilot.launcher", identity, algorithm="sha256").hexdigest()[:16]


@operation(
    "startSession",
    method="post",
    body=SessionForm,
    body_type="application/x-www-form-urlencoded",
    needs_login=True,
)
@transaction.non_atomic_requests  # on SQLite, reading the login and then writing would collide
@login_not_required  # a redirect to the login page would mean nothing to a script
@require_POST
@never_cache
@csrf_protect
def session(request: HttpRequest) -> JsonAnswer[SessionJson] | HttpResponse:
    """From a login to a token."""
    try:
        caller = signed_in_caller(request)
    except Refusal as refusal:
        return refusal_response(refusal)
    # Or a conversation would go on under another user or tenant than the page beside it shows.
    if (login := request.POST.get("login")) and login != fingerprint(caller):
        message = _("You have switched accounts in another tab. Reload this page to continue.")
        return refusal_response(Refusal("switched", message, 409))
    token, expires_at = issue_login_token(request, caller.tenant)
    return json_response({"token": token, "expiresAt": expires_at})
