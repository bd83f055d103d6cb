from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone, translation
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from mcp_tools.api.cors import OpenToAnyOrigin
from mcp_tools.api.http import (
    Parsed,
    as_refusal,
    never_atomic,
    parse_json,
    read_body,
    refusal_response,
    site_url_of,
)
from mcp_tools.bearer import authenticate, localize, require_scope
from mcp_tools.caller import Caller
from mcp_tools.encoding import dumps, is_storable
from mcp_tools.errors import Refusal
from mcp_tools.internals.drf import http_request
from mcp_tools.plain_words import plain_refusal
from mcp_tools.versioned import VersionedRows


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        return b"" if data is None else dumps(data).encode()


class IgnoreAccept(BaseContentNegotiation):
    """Each route has one format, so `Accept: text/event-stream` is never a 406."""

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0] if parsers else None

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ApiView(APIView):
    """Pins every policy of DRF's, so that the host's defaults change nothing. Open to anyone."""

    authentication_classes = ()
    permission_classes = ()
    throttle_classes = ()
    parser_classes = ()
    renderer_classes = (JsonRenderer,)
    content_negotiation_class = IgnoreAccept
    metadata_class = None
    versioning_class = None
    schema = None  # keeps these routes out of the host's own API description

    tag: str  # the heading under which our own description lists the route

    @classmethod
    def as_view(cls, **initkwargs: Any) -> Any:
        # A transaction around the request would hold a connection for as long as a tool runs.
        return never_atomic(super().as_view(**initkwargs))

    def perform_authentication(self, request: Request) -> None:
        """DRF's own would replace the user that the host's middleware has set."""

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return HttpResponse(status=204)

    def parse(self, shape: type[Parsed]) -> Parsed:
        return parse_json(shape, read_body(http_request(self.request)))

    def parse_query(self, shape: type[Parsed]) -> Parsed:
        given = {name: value for name, value in self.request.query_params.items() if value}
        return parse_json(shape, dumps(given).encode())

    def handle_exception(self, exc: Exception) -> Any:
        return refusal_response(as_refusal(exc))

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response.headers.setdefault("Cache-Control", "no-store")
        return super().finalize_response(request, response, *args, **kwargs)


class BearerView(OpenToAnyOrigin, ApiView):
    """A route for whoever holds a token. `self.caller` is who that is."""

    entrance = "api"
    required_scope: str | None = "read"
    required_permission: str | None = None
    prefetches: tuple[VersionedRows[Any], ...] = ()  # read in one query, once the caller is known
    resource = ""  # its address, if it also takes the OAuth tokens that are bound to that

    caller: Caller

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # Both are put back afterwards, since under WSGI the thread goes on to other requests.
        with (
            timezone.override(timezone.get_default_timezone()),
            translation.override(translation.get_language_from_request(request)),
        ):
            response = super().dispatch(request, *args, **kwargs)
            return response.render() if hasattr(response, "render") else response

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        if request.method != "OPTIONS":  # a browser's preflight carries no token
            super().initial(request, *args, **kwargs)

    def check_permissions(self, request: Request) -> None:
        self.caller = authenticate(
            request.headers.get("Authorization", ""), self.entrance, self.prefetches, self.resource
        )
        self.caller.is_on_page = request.query_params.get("wording") == "plain"
        if self.required_scope:
            require_scope(self.caller, self.required_scope)
        if self.required_permission and not self.caller.has_perm(self.required_permission):
            raise PermissionDenied
        if not is_storable(list(self.kwargs.values())):
            raise Http404
        self.caller.site_url = site_url_of(http_request(request))
        self.localize(request.query_params.get("timeZone"))

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, Refusal) and hasattr(self, "caller"):
            exc = plain_refusal(self.caller, exc, is_own_input=True)
        return super().handle_exception(exc)

    def localize(self, time_zone: str | None = None, language: str | None = None) -> None:
        localize(self.caller, time_zone, language)
        timezone.activate(self.caller.time_zone)
        translation.activate(self.caller.language)
