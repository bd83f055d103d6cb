from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import resolve_url
from django.template.loader import render_to_string
from django.urls import NoReverseMatch
from django.utils.deprecation import MiddlewareMixin

from copilot import conf
from copilot.console import maintenance
from copilot.preferences.models import Preferences
from mcp_tools.api.http import refusal_response
from mcp_tools.caller import get_adapter

# The copilot's own routes see to it themselves, since they know the user only from a token.
OPEN_NAMESPACES = {"admin", "copilot"}
SIGN_IN_NAMES = {"login", "logout", "account_login", "account_logout"}


class MaintenanceMiddleware(MiddlewareMixin):
    """Extends maintenance mode to the host's pages. List it after `AuthenticationMiddleware`."""

    def process_view(self, request: HttpRequest, *args: Any) -> HttpResponse | None:
        if _stays_open(request):
            return None
        if (refusal := maintenance.refusal_for(request.user, lambda: _is_on(request))) is None:
            return None
        response = refusal_response(refusal)
        if request.get_preferred_type(["application/json", "text/html"]) == "text/html":
            context = {"message": refusal.message}
            response.content = render_to_string("admin/copilot/maintenance.html", context)
            response["Content-Type"] = "text/html; charset=utf-8"
        response["Cache-Control"] = "no-store"
        return response


def _is_on(request: HttpRequest) -> bool:
    """While it is off everywhere, the session is not read, so the host's pages stay cacheable."""
    closed = set(Preferences.objects.filter(maintenance_mode=True).values_list("tenant", flat=True))
    if not closed or "" in closed:
        return bool(closed)
    return request.user.is_authenticated and get_adapter().get_tenant(request) in closed


def _stays_open(request: HttpRequest) -> bool:
    match = request.resolver_match
    if match and (OPEN_NAMESPACES & set(match.app_names) or match.url_name in SIGN_IN_NAMES):
        return True
    beginnings = filter(None, [settings.STATIC_URL, *conf.MAINTENANCE_OPEN_PATHS.get()])
    if request.path.startswith(tuple(beginnings)):
        return True
    try:
        return request.path == resolve_url(settings.LOGIN_URL)
    except NoReverseMatch:
        return False
