from typing import Any

from corsheaders.signals import check_request_enabled
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from mcp_tools.api import BearerView


@receiver(check_request_enabled)
def is_bearer_route(request: HttpRequest, **kwargs: Any) -> bool:
    """These answer any origin, but `CorsMiddleware` takes a preflight before they see it."""
    try:
        view = resolve(request.path_info, getattr(request, "urlconf", None)).func
    except Resolver404:
        return False
    return issubclass(getattr(view, "view_class", object), BearerView)
