"""The routes that a client calls: metadata, registration, tokens and revocation."""

from typing import Any, Literal, NotRequired

from django.http import Http404, HttpResponse
from django.urls import get_script_prefix, is_valid_path
from django.utils import timezone
from rest_framework.request import Request
from typing_extensions import TypedDict

from mcp_tools import conf
from mcp_tools.api import ApiView, JsonAnswer, json_response, operation
from mcp_tools.api.cors import OpenToAnyOrigin
from mcp_tools.errors import Refusal
from mcp_tools.internals.drf import http_request
from mcp_tools.oauth import clients
from mcp_tools.oauth.clients import ClientMetadata
from mcp_tools.oauth.resource import SCOPES, is_enabled, resource_of, resource_under

FORM = "application/x-www-form-urlencoded"
GRANT_TYPES = ["authorization_code", "refresh_token"]
REFUSED = "An OAuth error, as `{error, error_description}`."


class ResourceMetadataJson(TypedDict):
    """RFC 9728."""

    resource: str
    resource_name: str
    authorization_servers: list[str]
    scopes_supported: list[str]
    bearer_methods_supported: list[str]


class ServerMetadataJson(TypedDict):
    """RFC 8414."""

    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    registration_endpoint: str
    revocation_endpoint: str
    scopes_supported: list[str]
    response_types_supported: list[str]
    grant_types_supported: list[str]
    code_challenge_methods_supported: list[str]
    token_endpoint_auth_methods_supported: list[str]
    revocation_endpoint_auth_methods_supported: list[str]
    client_id_metadata_document_supported: bool
    authorization_response_iss_parameter_supported: bool


class RegistrationJson(TypedDict):
    """RFC 7591."""

    client_id: str
    client_id_issued_at: int
    client_name: str
    redirect_uris: list[str]
    grant_types: list[str]
    response_types: list[str]
    token_endpoint_auth_method: str


class TokenForm(TypedDict):
    grant_type: Literal["authorization_code", "refresh_token"]
    client_id: str
    code: NotRequired[str]
    code_verifier: NotRequired[str]
    redirect_uri: NotRequired[str]
    refresh_token: NotRequired[str]
    resource: NotRequired[str]


class RevocationForm(TypedDict):
    client_id: str
    token: str


class OAuthView(OpenToAnyOrigin, ApiView):
    tag = "OAuth"

    def check_permissions(self, request: Request) -> None:
        if not is_enabled():
            raise Http404

    @property
    def resource(self) -> str:
        """At the site's root, the route names the path of the MCP server that is meant."""
        request = http_request(self.request)
        if "prefix" not in self.kwargs:
            return resource_of(request)
        prefix = f"/{self.kwargs['prefix']}"
        within_site = "/" + prefix.removeprefix(get_script_prefix())
        match = is_valid_path(f"{within_site}mcp", getattr(request, "urlconf", None))
        if not (match and match.url_name == "mcp"):
            raise Http404
        return resource_under(request, prefix)


class ResourceMetadataView(OAuthView):
    @operation("getResourceMetadata")
    def get(self, request: Request, **kwargs: Any) -> JsonAnswer[ResourceMetadataJson]:
        """Which authorization server issues the MCP server's tokens."""
        return json_response(
            {
                "resource": self.resource,
                "resource_name": conf.SERVER_NAME.get(),
                "authorization_servers": [self.resource],
                "scopes_supported": list(SCOPES),
                "bearer_methods_supported": ["header"],
            }
        )


class ServerMetadataView(OAuthView):
    @operation("getAuthorizationServerMetadata")
    def get(self, request: Request, **kwargs: Any) -> JsonAnswer[ServerMetadataJson]:
        """The authorization server's routes, and what they support."""
        issuer = self.resource
        return json_response(
            {
                "issuer": issuer,
                "authorization_endpoint": f"{issuer}/oauth/authorize",
                "token_endpoint": f"{issuer}/oauth/token",
                "registration_endpoint": f"{issuer}/oauth/register",
                "revocation_endpoint": f"{issuer}/oauth/revoke",
                "scopes_supported": list(SCOPES),
                "response_types_supported": ["code"],
                "grant_types_supported": GRANT_TYPES,
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": ["none"],
                "revocation_endpoint_auth_methods_supported": ["none"],
                "client_id_metadata_document_supported": True,
                "authorization_response_iss_parameter_supported": True,
            }
        )


class RegistrationView(OAuthView):
    @operation(
        "registerClient",
        body=ClientMetadata,
        example={"client_name": "My app", "redirect_uris": ["http://localhost/callback"]},
        status=201,
        otherwise=REFUSED,
    )
    def post(self, request: Request) -> JsonAnswer[RegistrationJson] | HttpResponse:
        """Register a client that has no metadata document."""
        try:
            client = clients.register(self.parse(ClientMetadata))
        except Refusal as refusal:
            is_address = refusal.code == "invalid_redirect_uri"
            code = refusal.code if is_address else "invalid_client_metadata"
            return json_response({"error": code, "error_description": refusal.message}, 400)
        registration: RegistrationJson = {
            "client_id": client.id,
            "client_id_issued_at": int(timezone.now().timestamp()),
            "client_name": client.name,
            "redirect_uris": list(client.redirect_uris),
            "grant_types": GRANT_TYPES,
            "response_types": ["code"],
            "token_endpoint_auth_method": "none",
        }
        return json_response(registration, 201)


class TokenView(OAuthView):
    @operation(
        "exchangeGrant",
        body=TokenForm,
        body_type=FORM,
        answer_type="application/json",
        otherwise=REFUSED,
    )
    def post(self, request: Request) -> HttpResponse:
        """From a code or a refresh token to new tokens."""
        from mcp_tools.oauth.protocol import Server  # it needs the extra

        return Server(http_request(request)).create_token_response(http_request(request))


class RevocationView(OAuthView):
    @operation(
        "revokeConnection",
        body=RevocationForm,
        body_type=FORM,
        answer_type="application/json",
        otherwise=REFUSED,
    )
    def post(self, request: Request) -> HttpResponse:
        """End the connection that a token belongs to."""
        from mcp_tools.oauth.protocol import Server  # it needs the extra

        server = Server(http_request(request))
        return server.create_endpoint_response("revocation", http_request(request))
