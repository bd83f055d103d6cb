from contextlib import suppress
from typing import Any

from corsheaders.signals import check_request_enabled
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from copilot.gateway import conf


@receiver(check_request_enabled)
def allow_any_origin(request: HttpRequest, **kwargs: Any) -> bool:
    """Where the host uses django-cors-headers, it answers a preflight before the view can."""
    with suppress(NoReverseMatch):
        return conf.ENABLED.get() and request.path == reverse("copilot:gateway-chat")
    return False
