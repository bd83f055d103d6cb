"""Bearer routes answer any origin, which is safe because no cookie counts on them."""

from typing import Any

from corsheaders.signals import check_request_enabled
from django.dispatch import receiver
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import Resolver404, resolve
from django.utils.cache import patch_vary_headers

EXPOSED_HEADERS = (
    "X-Conversation-Id, Retry-After, Content-Disposition, X-Truncated, WWW-Authenticate"
)


class OpenToAnyOrigin:
    """A mixin, to be listed before the view's base."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response: HttpResponseBase = super().dispatch(request, *args, **kwargs)  # type: ignore[misc]
        if "Origin" not in request.headers:
            return response
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = EXPOSED_HEADERS
        patch_vary_headers(response, ["Origin"])
        if request.method == "OPTIONS":
            response["Access-Control-Allow-Methods"] = response["Allow"]
            # The wildcard does not cover `Authorization`.
            response["Access-Control-Allow-Headers"] = "Authorization, Content-Type, *"
            response["Access-Control-Max-Age"] = "86400"
        return response


@receiver(check_request_enabled)
def is_open_to_any_origin(request: HttpRequest, **kwargs: Any) -> bool:
    """A host's `CorsMiddleware` takes a preflight before the view sees it, so it asks here."""
    try:
        view = resolve(request.path_info, getattr(request, "urlconf", None)).func
    except Resolver404:
        return False
    return issubclass(getattr(view, "view_class", object), OpenToAnyOrigin)
