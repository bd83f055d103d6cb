"""Who a client is. Nothing is stored until a user has consented, so nobody can fill a table.

A client's id is the address of its metadata document, or else its registration itself, signed.
Every client is public: it has no secret, and proves with PKCE that a code is its own.
"""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

import httpx2
from django.core import signing
from django.http.request import validate_host
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, ValidationError

from mcp_tools import conf
from mcp_tools.addresses import MAX_URL_CHARS, AddressRefused, parse_url, public_client
from mcp_tools.errors import Refusal, describe_invalid
from mcp_tools.runtime import wait_for

SALT = "mcp_tools.oauth.client"
LOCALHOST = "localhost"
LOOPBACK = (LOCALHOST, "127.0.0.1", "::1")
MAX_NAME_CHARS = 100
MAX_DOCUMENT_BYTES = 64 * 1024
DOCUMENT_SECONDS = 5
# Without a user name, backslash, fragment or non-ASCII letter, Python and browsers read it alike.
_PLAIN_URL = re.compile(r"https?://([A-Za-z0-9.-]+|\[::1])(:\d{1,5})?([/?][!$-\[\]-~]*)?", re.ASCII)


class ClientMetadata(BaseModel):
    """What is read of RFC 7591's client metadata. Anything else in it is ignored."""

    client_id: str | None = None
    client_name: str | None = None
    redirect_uris: list[Annotated[str, Field(max_length=MAX_URL_CHARS)]] = Field(
        min_length=1, max_length=10
    )


@dataclass(frozen=True)
class Client:
    id: str
    name: str = ""
    redirect_uris: tuple[str, ...] = ()

    @property
    def publisher(self) -> str:
        """The host that vouches for its name. One that registered itself has none."""
        return urlsplit(self.id).hostname or ""

    def redirect_uri(self, asked: str | None) -> str:
        """Where the user is sent with the answer. A client with one address need not name it."""
        uri = asked or (self.redirect_uris[0] if len(self.redirect_uris) == 1 else "")
        if _comparable(uri) not in map(_comparable, self.redirect_uris):
            message = _("The app asks to send you to an address that it has not registered.")
            raise Refusal("invalid_redirect_uri", message)
        if not is_allowed(uri):
            raise _not_allowed(uri)
        return uri


def register(metadata: ClientMetadata) -> Client:
    """Keeps the addresses that are allowed, since a client lists those of all its editions."""
    uris = tuple(filter(is_allowed, metadata.redirect_uris))
    if not uris:
        raise _not_allowed(metadata.redirect_uris[0])
    name = _name(metadata, default=destination_of(uris[0]))
    return Client(signing.dumps([name, uris], salt=SALT, compress=True), name, uris)


def identify(client_id: str) -> Client | None:
    """The client as far as its id tells, which takes no request."""
    if client_id.startswith("https://"):
        return Client(client_id) if _PLAIN_URL.fullmatch(client_id) else None
    with suppress(signing.BadSignature):
        name, uris = signing.loads(client_id, salt=SALT)
        return Client(client_id, name, tuple(uris))
    return None


def describe(client_id: str) -> Client:
    """The client with its name and addresses. It may fetch them, so ask only for a known user."""
    client = identify(client_id)
    if client is None:
        message = _("This site does not know the app. Remove the site from it, and add it again.")
        raise Refusal("invalid_client", message)
    if not client.publisher:
        return client
    try:
        metadata = ClientMetadata.model_validate_json(wait_for(_fetch(client_id)))
    except AddressRefused as refusal:
        raise _unreadable(client, str(refusal)) from None
    except httpx2.HTTPStatusError as error:
        raise _unreadable(client, f"HTTP {error.response.status_code}") from None
    except (httpx2.HTTPError, TimeoutError) as error:
        raise _unreadable(client, type(error).__name__) from None
    except ValidationError as error:
        raise _unreadable(client, describe_invalid(error)) from None
    if metadata.client_id != client_id:
        raise _unreadable(client, _("Its “client_id” is not its own address."))
    return Client(client_id, _name(metadata, client.publisher), tuple(metadata.redirect_uris))


def destination_of(uri: str) -> str:
    """Its host. Every name of the user's own computer is `localhost`."""
    host = urlsplit(uri).hostname or ""
    return LOCALHOST if host in LOOPBACK else host


def is_allowed(uri: str) -> bool:
    if len(uri) > MAX_URL_CHARS or not _PLAIN_URL.fullmatch(uri):
        return False
    host = destination_of(uri)
    is_private = uri.startswith("https://") or host == LOCALHOST
    return is_private and validate_host(host, conf.OAUTH_HOSTS.get())


def _comparable(uri: str) -> str:
    """A program on the user's computer listens on any free port (RFC 8252, section 7.3)."""
    if (match := _PLAIN_URL.fullmatch(uri)) and destination_of(uri) == LOCALHOST:
        return uri[: match.end(1)] + (match[3] or "")
    return uri


async def _fetch(address: str) -> bytes:
    async with (
        asyncio.timeout(DOCUMENT_SECONDS),
        public_client(max_response_bytes=MAX_DOCUMENT_BYTES) as http,
    ):
        response = await http.get(parse_url(address), headers={"Accept": "application/json"})
    return response.raise_for_status().content  # a redirect is not followed, and raises too


def _name(metadata: ClientMetadata, default: str) -> str:
    """One line, with no invisible character that could reorder the sentence around it."""
    words = " ".join((metadata.client_name or "").split())
    return ("".join(filter(str.isprintable, words)) or default)[:MAX_NAME_CHARS]


def _not_allowed(uri: str) -> Refusal:
    message = _(
        "This site does not connect to apps at %(address)s. The address must use HTTPS or be on "
        "your own computer, and an operator must list its host in %(setting)s."
    )
    names = {"address": uri, "setting": conf.OAUTH_HOSTS.name}
    return Refusal("invalid_redirect_uri", message % names)


def _unreadable(client: Client, cause: str) -> Refusal:
    message = _("The app's description at %(address)s could not be read: %(cause)s")
    return Refusal("invalid_client", message % {"address": client.id[:200], "cause": cause})
