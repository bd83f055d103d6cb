"""What Django REST framework has no public way to do."""

from typing import Any

from django.http import HttpRequest
from rest_framework.request import Request


def http_request(request: Request) -> HttpRequest:
    """Django's own request, with the user that the host's middleware set and an unparsed body."""
    return request._request


def force_user(request: Any, user: Any) -> None:
    """A view that gets this request skips its own authentication."""
    request._force_auth_user = user


def declared_fields(serializer: Any) -> dict[str, Any]:
    """Those that a serializer's class spells out, as opposed to those that it makes."""
    return getattr(serializer, "_declared_fields", {})
