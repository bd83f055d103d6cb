"""The pages on which a signed-in user connects a client, and disconnects it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import translation
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_deny
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.http import require_http_methods

from mcp_tools.api import operation
from mcp_tools.api.http import never_atomic
from mcp_tools.api.pages import render_page, to_login
from mcp_tools.bearer import localize, require_entry
from mcp_tools.caller import Caller, get_adapter
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal
from mcp_tools.oauth import connections
from mcp_tools.oauth.clients import LOCALHOST, destination_of
from mcp_tools.oauth.resource import is_enabled
from mcp_tools.plain_words import plain_refusal


def _page(view: Callable[[HttpRequest, Caller], HttpResponse]) -> Callable[..., HttpResponse]:
    @never_atomic  # it may wait for a client's metadata document
    @login_not_required  # it sends people to the sign-in itself, and knows the admin's too
    @never_cache
    @xframe_options_deny
    @require_http_methods(["GET", "HEAD", "POST"])
    @csrf_protect
    @wraps(view)
    def page(request: HttpRequest) -> HttpResponse:
        if not is_enabled():
            raise Http404
        if not request.user.is_authenticated:
            return to_login(request)
        caller = Caller(
            request.user, get_adapter().get_tenant(request), entrance="mcp", is_on_page=True
        )
        localize(caller, language=translation.get_language())
        return view(request, caller)

    return page


@operation("getConsentPage", answer_type="text/html", needs_login=True)
@operation("submitConsentPage", method="post", status=303, needs_login=True)
@_page
def consent_page(request: HttpRequest, caller: Caller) -> HttpResponse:
    """The page on which a user lets a client in."""
    from mcp_tools.oauth.protocol import Consent  # it needs the extra

    context: dict[str, Any] = {"caller": caller, "site": request.get_host()}
    try:
        require_entry(caller)
        consent = Consent(request, caller)
    except Refusal as refusal:
        context["problem"] = plain_refusal(caller, refusal).message
        return render_page(request, "mcp_tools/consent.html", context, refusal.status)
    if consent.error_response:
        return consent.error_response
    # The user may have switched to another tenant in another tab, since the page named this one.
    account = dumps([str(caller.user.pk), caller.tenant])
    if request.POST.get("decision") == "deny":
        return consent.deny()
    if request.POST.get("decision") == "allow" and request.POST.get("account") == account:
        return consent.allow(may_write="write" in request.POST)
    destination = destination_of(consent.redirect_uri)
    context |= {
        "consent": consent,
        "account": account,
        "destination": destination,
        "is_local": destination == LOCALHOST,
        "has_switched": request.method == "POST",
    }
    # Chrome holds every redirect after a form to `form-action`, and the client makes its own.
    return render_page(request, "mcp_tools/consent.html", context, form_action="*")


@operation("getConnectionsPage", answer_type="text/html", needs_login=True)
@operation("submitConnectionsPage", method="post", status=302, needs_login=True)
@_page
def connections_page(request: HttpRequest, caller: Caller) -> HttpResponse:
    """The user's connected clients. Someone who is no longer let in can still end them."""
    own = list(connections.of_caller(caller))
    if request.method == "POST":
        for connection in own:
            if str(connection.pk) == request.POST.get("disconnect"):
                connections.disconnect(connection)
        return HttpResponseRedirect(request.path)
    rows = [
        {"id": each.pk, "token": each.token, "destination": destination_of(each.redirect_uri)}
        for each in own
    ]
    return render_page(request, "mcp_tools/connections.html", {"caller": caller, "rows": rows})
