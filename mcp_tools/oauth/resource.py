"""The MCP server's address is the protected resource, and also the issuer of its tokens."""

from django.http import Http404, HttpRequest
from django.utils.encoding import escape_uri_path

from mcp_tools import conf

# Never `approve` or `admin`: what a client proposes is approved on the site.
SCOPES = ("read", "write")


def is_enabled() -> bool:
    return bool(conf.OAUTH_HOSTS.get())


def resource_of(request: HttpRequest) -> str:
    """The server's address, from a request to it or to a route below it."""
    if not is_enabled():
        raise Http404
    return resource_under(request, request.path.rpartition("/mcp")[0] + "/")


def resource_under(request: HttpRequest, prefix: str) -> str:
    return f"{request.scheme}://{request.get_host().lower()}{escape_uri_path(prefix)}mcp"


def challenge(resource: str) -> str:
    """The `WWW-Authenticate` of a 401, from which a client finds everything else."""
    metadata = f"{resource}/.well-known/oauth-protected-resource"
    return f'Bearer resource_metadata="{metadata}", scope="{" ".join(SCOPES)}"'
