"""What a host page needs to show one of our pages."""

import json
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.utils.translation import get_language

from copilot.pages.assets import theme_variables


def api_root() -> str:
    """The prefix under which the host included `copilot.urls`."""
    return reverse("copilot:session").removesuffix("embed/session")


def frame_options(page_url: str, title: str, request: HttpRequest | None = None) -> dict[str, Any]:
    """The options of `<copilot-frame>`. With a request, it gets its tokens from that login."""
    separator = "&" if "?" in page_url else "?"
    options = {
        "pageUrl": page_url + separator + urlencode({"language": get_language() or ""}),
        "root": api_root(),
        "title": title,
        "variables": theme_variables(),
    }
    if request:
        options |= {"csrfToken": get_token(request), "csrfCookie": settings.CSRF_COOKIE_NAME}
    return options


def script_json(value: Any) -> str:
    """JSON that cannot close the script element that holds it."""
    return mark_safe(json.dumps(value).replace("<", r"\u003c"))
