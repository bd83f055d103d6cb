from contextlib import suppress

from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

ROUTE = "mcp-approval"


def approval_url(card_id: str, request: HttpRequest | None = None) -> str:
    """The page on which a signed-in user decides on a card. With a request, it is absolute."""
    match = request.resolver_match if request else None
    path = _reverse(card_id, [*([match.namespace] if match and match.namespace else []), "copilot"])
    return request.build_absolute_uri(path) if request else path


def _reverse(card_id: str, namespaces: list[str]) -> str:
    for namespace in namespaces:
        with suppress(NoReverseMatch):
            return reverse(f"{namespace}:{ROUTE}", args=[card_id])
    return reverse(ROUTE, args=[card_id])  # `mcp_tools.urls`, included alone
