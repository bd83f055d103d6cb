from typing import Any

from corsheaders.signals import check_request_enabled
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from copilot.hosts.accounts import caller_from_jwt
from copilot.hosts.models import JwtAccount
from copilot.privacy.holdings import Treatment, treatments
from mcp_tools.api import BearerView
from mcp_tools.auth.bearer import other_authenticators

other_authenticators.append(caller_from_jwt)

# An erasure leaves the account, and this row is its only way in.
treatments[JwtAccount] = Treatment(erase=lambda rows, subject: None)


@receiver(check_request_enabled)
def is_bearer_route(request: HttpRequest, **kwargs: Any) -> bool:
    """These answer any origin, but `CorsMiddleware` takes a preflight before they see it."""
    try:
        view = resolve(request.path_info, getattr(request, "urlconf", None)).func
    except Resolver404:
        return False
    return issubclass(getattr(view, "view_class", object), BearerView)
