from typing import Any

from corsheaders.signals import check_request_enabled
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from copilot.hosts.accounts import caller_from_jwt
from mcp_tools.api import BearerView
from mcp_tools.auth.bearer import other_authenticators

other_authenticators.append(caller_from_jwt)


@receiver(check_request_enabled)
def is_bearer_route(request: HttpRequest, **kwargs: Any) -> bool:
    """Any origin may call these. No cookie counts there, so a page gains nothing but its token."""
    try:
        view = resolve(request.path_info, getattr(request, "urlconf", None)).func
    except Resolver404:
        return False
    return issubclass(getattr(view, "view_class", object), BearerView)
