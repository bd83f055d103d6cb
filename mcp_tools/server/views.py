from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from rest_framework.request import Request

from mcp_tools import conf
from mcp_tools.api import BearerView
from mcp_tools.api.http import read_body
from mcp_tools.errors import Refusal
from mcp_tools.runtime import wait_for


class McpView(BearerView):
    """Stateless Streamable HTTP, so there is no stream to GET and no session to DELETE."""

    entrance = "mcp"
    required_scope = None  # checked for each tool, where a refusal is audited

    def check_permissions(self, request: Request) -> None:
        _check_origin(request._request)
        super().check_permissions(request)

    def post(self, request: Request) -> HttpResponse:
        body = read_body(request._request)
        # The SDK takes a second to import, which neither start-up nor the event loop should pay.
        from mcp_tools.server.bridge import exchange

        return wait_for(exchange(self.caller, request._request, body))


def _check_origin(request: HttpRequest) -> None:
    """The protocol requires it, against DNS rebinding. Only a browser sends an origin."""
    try:
        host = request.get_host().lower()
    except DisallowedHost:
        raise Refusal("bad_request", _("This host is not in ALLOWED_HOSTS.")) from None
    allowed = [*conf.ALLOWED_ORIGINS.get(), *getattr(settings, "CORS_ALLOWED_ORIGINS", ())]
    # Either scheme, since behind a proxy Django may not know which one the browser used.
    allowed += [f"http://{host}", f"https://{host}"]
    origin = request.headers.get("Origin")
    if origin and origin.lower() not in [entry.lower().rstrip("/") for entry in allowed]:
        message = _("Requests from this origin are not allowed (%(setting)s).")
        raise Refusal("not_permitted", message % {"setting": conf.ALLOWED_ORIGINS.name}, 403)
