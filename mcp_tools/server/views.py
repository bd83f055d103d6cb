from typing import Any, Literal, NotRequired

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from rest_framework.request import Request
from typing_extensions import TypedDict

from mcp_tools import conf
from mcp_tools.api import BearerView, JsonAnswer, operation
from mcp_tools.api.http import read_body
from mcp_tools.errors import Refusal
from mcp_tools.internals.drf import http_request
from mcp_tools.oauth import resource as oauth
from mcp_tools.runtime import wait_for


class RpcMessageJson(TypedDict):
    """JSON-RPC, as the Model Context Protocol uses it. The SDK reads and writes it."""

    jsonrpc: Literal["2.0"]
    id: NotRequired[int | str | None]
    method: NotRequired[str]
    params: NotRequired[dict[str, Any]]
    result: NotRequired[dict[str, Any]]
    error: NotRequired[dict[str, Any]]


class McpView(BearerView):
    """Stateless Streamable HTTP, so there is no stream to GET and no session to DELETE."""

    tag = "Tools and blocks"
    entrance = "mcp"
    required_scope = None  # checked for each tool, where a refusal is audited

    def check_permissions(self, request: Request) -> None:
        _check_origin(http_request(request))
        if oauth.is_enabled():
            self.resource = oauth.resource_of(http_request(request))
        super().check_permissions(request)

    def handle_exception(self, exc: Exception) -> Any:
        response = super().handle_exception(exc)
        if response.status_code == 401 and self.resource:
            response["WWW-Authenticate"] = oauth.challenge(self.resource)
        return response

    @operation(
        "mcp",
        body=RpcMessageJson,
        example={"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
        otherwise="202 to a notification; else a JSON-RPC error or a refusal.",
    )
    def post(self, request: Request) -> JsonAnswer[RpcMessageJson] | HttpResponse:
        """The MCP server: stateless Streamable HTTP."""
        body = read_body(http_request(request))
        # The SDK takes a second to import, which neither start-up nor the event loop should pay.
        from mcp_tools.server.bridge import exchange

        return wait_for(exchange(self.caller, http_request(request), body))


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
