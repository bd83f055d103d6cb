"""Authlib speaks OAuth. These classes tell it where clients, codes and tokens are kept."""

from dataclasses import dataclass
from typing import Any

import httpx2
from authlib.integrations.django_oauth2.requests import DjangoOAuth2Request
from authlib.oauth2 import OAuth2Error, rfc6749, rfc7009, rfc7636, rfc9207
from authlib.oauth2.rfc6749.requests import BasicOAuth2Payload
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from mcp_tools.api import json_response
from mcp_tools.caller import Caller
from mcp_tools.errors import Refusal
from mcp_tools.oauth import clients, connections
from mcp_tools.oauth.models import Connection
from mcp_tools.oauth.resource import SCOPES, resource_of

Request = rfc6749.OAuth2Request["_Client", Any]


class Server(rfc6749.AuthorizationServer["_Client", Any, HttpResponse]):
    """Serves one request, since its own address comes from the request."""

    def __init__(self, request: HttpRequest, client: clients.Client | None = None) -> None:
        super().__init__()
        self.resource, self.described_client = resource_of(request), client
        self.register_token_generator("default", _generate_tokens)
        self.register_grant(_CodeGrant, [_CodeChallenge()])
        self.register_grant(_RefreshGrant)
        self.register_endpoint(_Revocation)
        self.register_extension(_Issuer(self.resource))

    def query_client(self, client_id: str) -> "_Client | None":
        client = self.described_client or clients.identify(client_id)
        return _Client(client, self.resource) if client and client.id == client_id else None

    def save_token(self, token: dict[str, Any], request: Request) -> None:
        """A grant that comes again in a valid request was copied, so that ends its connection."""
        grant: _Grant = request.authorization_code or request.refresh_token
        issued = token["access_token"], token["refresh_token"]
        if not connections.renew(grant.connection, _secret_in(request), *issued):
            connections.disconnect(grant.connection)
            raise rfc6749.InvalidGrantError()

    def create_oauth2_request(self, request: Any) -> Request:
        return request if isinstance(request, DjangoOAuth2Request) else DjangoOAuth2Request(request)

    def handle_response(
        self, status: int | None, body: dict[str, Any] | str | None, headers: list[tuple[str, str]]
    ) -> HttpResponse:
        response = json_response(body) if isinstance(body, dict) else HttpResponse(body)
        response.status_code = status or 200
        for name, value in headers:
            response[name] = value
        return response

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Authlib's signals are for the host's own authorization server, if it has one."""


class Consent:
    """A client's request for access, which the user has yet to answer."""

    def __init__(self, request: HttpRequest, caller: Caller) -> None:
        self.caller = caller
        self.client = clients.describe(request.GET.get("client_id", ""))
        self.redirect_uri = self.client.redirect_uri(request.GET.get("redirect_uri"))
        self.error_response: HttpResponse | None = None
        self._server = Server(request, self.client)
        try:
            asked = self._server.create_oauth2_request(request)
            # The form's fields must not change what the page showed.
            query = {name: request.GET.getlist(name)[-1] for name in request.GET}
            asked.payload = BasicOAuth2Payload(query | {"redirect_uri": self.redirect_uri})
            self._grant = self._server.get_consent_grant(asked, end_user=caller)
        except rfc6749.InsecureTransportError:
            message = _("OAuth needs HTTPS. Behind a proxy, set SECURE_PROXY_SSL_HEADER.")
            raise Refusal("insecure_transport", message) from None
        except OAuth2Error as error:
            self.error_response = self._server.handle_error_response(request, error)

    @property
    def asks_to_write(self) -> bool:
        return "write" in (self._grant.request.scope or "").split()

    def allow(self, may_write: bool) -> HttpResponse:
        if not may_write:
            request = self._grant.request
            request.payload = BasicOAuth2Payload({**request.payload.data, "scope": "read"})
        return self._answer(self.caller)

    def deny(self) -> HttpResponse:
        return self._answer(None)

    def _answer(self, caller: Caller | None) -> HttpResponse:
        return self._server.create_authorization_response(self._grant.request, caller, self._grant)


@dataclass
class _Client(rfc6749.ClientMixin):
    client: clients.Client
    resource: str

    def get_client_id(self) -> str:
        return self.client.id

    def get_allowed_scope(self, scope: str | None) -> str:
        """Clients add scopes such as `offline_access` by habit, so an unknown one is left out."""
        is_read_only = set(SCOPES) & set((scope or "").split()) == {"read"}
        return "read" if is_read_only else " ".join(SCOPES)

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return self.client.redirect_uri(redirect_uri) == redirect_uri

    def check_client_secret(self, client_secret: str) -> bool:
        return False

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return method == "none"

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in (_CodeGrant.GRANT_TYPE, _RefreshGrant.GRANT_TYPE)


@dataclass
class _Grant(rfc6749.AuthorizationCodeMixin, rfc6749.TokenMixin):
    connection: Connection
    code_challenge_method = "S256"

    @property
    def code_challenge(self) -> str:
        return self.connection.code_challenge

    def get_redirect_uri(self) -> str:
        return self.connection.redirect_uri

    def get_scope(self) -> str:
        return " ".join(self.connection.token.scopes)

    def check_client(self, client: _Client) -> bool:
        own = (self.connection.client_id, self.connection.token.resource)
        return own == (client.client.id, client.resource)


class _CodeGrant(rfc6749.AuthorizationCodeGrant[_Client, Any, _Grant]):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]

    def validate_authorization_request_payload(self, redirect_uri: str) -> None:
        _check_resource(self.request)
        super().validate_authorization_request_payload(redirect_uri)

    def generate_authorization_code(self) -> str:
        return connections.new_code()

    def save_authorization_code(self, code: str, request: Request) -> None:
        connections.connect(
            request.user,
            request.client.client,
            request.client.resource,
            (request.scope or "").split(),
            code,
            redirect_uri=request.payload.data["redirect_uri"],
            code_challenge=request.payload.data["code_challenge"],
        )

    def validate_token_request(self) -> None:
        super().validate_token_request()
        _check_resource(self.request)

    def query_authorization_code(self, code: str, client: _Client) -> _Grant | None:
        return _find(code, client, connections.CODE_PREFIX)

    def authenticate_user(self, authorization_code: _Grant) -> Any:
        return authorization_code.connection.token.user

    def delete_authorization_code(self, authorization_code: _Grant) -> None:
        """Saving the tokens has used it up."""


class _RefreshGrant(rfc6749.RefreshTokenGrant[_Client, Any, _Grant]):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]
    INCLUDE_NEW_REFRESH_TOKEN = True

    def validate_token_request(self) -> None:
        # A client may repeat the scopes that it first asked for. It gets those that it was given.
        self.request.payload = BasicOAuth2Payload({**self.request.payload.data, "scope": None})
        super().validate_token_request()
        _check_resource(self.request)

    def authenticate_refresh_token(self, refresh_token: str) -> _Grant | None:
        return _find(refresh_token, self.request.client, connections.REFRESH_PREFIX)

    def authenticate_user(self, refresh_token: _Grant) -> Any:
        return refresh_token.connection.token.user

    def revoke_old_credential(self, refresh_token: _Grant) -> None:
        """Saving the tokens has used it up."""


class _Revocation(rfc7009.RevocationEndpoint[_Client, Any, _Grant]):
    CLIENT_AUTH_METHODS = ["none"]

    def query_token(self, token_string: str, token_type_hint: str) -> _Grant | None:
        is_code = token_string.startswith(connections.CODE_PREFIX)
        connection = None if is_code else connections.find(token_string)
        return _Grant(connection) if connection else None

    def revoke_token(self, token: _Grant, request: Request) -> None:
        connections.disconnect(token.connection)


class _CodeChallenge(rfc7636.CodeChallenge):
    """Authlib requires it of every public client. The method `plain` would protect nothing."""

    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]


@dataclass
class _Issuer(rfc9207.IssuerParameter):
    issuer: str

    def get_issuer(self) -> str:
        return self.issuer


class _Tokens(dict[str, Any]):
    def __repr__(self) -> str:
        """Authlib logs the tokens that it issues."""
        return "***"


def _find(secret: str, client: _Client, prefix: str) -> _Grant | None:
    connection = connections.find(secret) if secret.startswith(prefix) else None
    return _Grant(connection) if connection and _Grant(connection).check_client(client) else None


def _secret_in(request: Request) -> str:
    return str(request.form["code" if request.authorization_code else "refresh_token"])


def _generate_tokens(request: Request, scope: str, **others: Any) -> dict[str, Any]:
    access_token, refresh_token = connections.next_secrets(_secret_in(request))
    return _Tokens(
        token_type="Bearer",
        access_token=access_token,
        expires_in=int(connections.ACCESS_LIFE.total_seconds()),
        refresh_token=refresh_token,
        scope=scope,
    )


def _check_resource(request: Request) -> None:
    """RFC 8707. There is one resource, so a client that names none gets that one."""
    own = request.client.resource
    if _canonical(request.payload.data.get("resource") or own) != _canonical(own):
        raise OAuth2Error(f"Tokens are issued only for {own}.", error="invalid_target")


def _canonical(address: str) -> str:
    """People add a slash, or `?timeZone=`, to the address that they give their client."""
    try:
        return str(httpx2.URL(address).copy_with(query=None)).rstrip("/")
    except httpx2.InvalidURL:
        return ""
