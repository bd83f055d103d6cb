import json
from typing import Any

from django import template
from django.db.models import Model
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import NoReverseMatch
from django.utils.html import format_html

from copilot import conf
from copilot.pages.embedding import api_root, frame_options
from copilot.pages.launcher import launcher_options
from copilot.pages.session import fingerprint, signed_in_caller
from mcp_tools import Caller
from mcp_tools.errors import Refusal

register = template.Library()

PLACEMENTS = ("inline", "floating", "admin")


@register.simple_tag(takes_context=True)
def copilot_launcher(
    context: template.Context, record: Any = None, placement: str = "inline"
) -> str:
    """The button that opens the chat. `record` is what the page shows; by default its `object`."""
    if placement not in PLACEMENTS:
        message = f"The launcher's placement is one of {', '.join(PLACEMENTS)}, not {placement!r}."
        raise template.TemplateSyntaxError(message)
    request = _request_of(context)
    if not (request and (caller := _admitted(request))):
        return ""
    options = {**launcher_options(request), "placement": placement, "login": fingerprint(caller)}
    record = record or context.get("object")
    if isinstance(record, Model) and record.pk is not None:
        options["record"] = {"model": record._meta.label_lower, "id": str(record.pk)}
    return format_html(
        '<script defer src="{}" data-options="{}"{}></script>',
        static("copilot/host/launcher.js"),
        json.dumps(options),
        _nonce(context, request),
    )


@register.simple_tag(takes_context=True)
def copilot_frame(context: template.Context, url: str, title: str) -> str:
    """One of the iframe pages within this page. Give `copilot-frame` a height in CSS."""
    request = _request_of(context)
    if not (request and (caller := _admitted(request))):
        return ""
    return format_html(
        '<copilot-frame data-options="{}"></copilot-frame><script defer src="{}"{}></script>',
        json.dumps({**frame_options(url, str(title), request), "login": fingerprint(caller)}),
        static("copilot/host/frame.js"),
        _nonce(context, request),
    )


def _request_of(context: template.Context) -> HttpRequest | None:
    return getattr(context, "request", None) or context.get("request")


def _admitted(request: HttpRequest) -> Caller | None:
    if not conf.ENABLED.get():
        return None
    try:
        api_root()  # the admin must still open on a site that has yet to include our URLs
        return signed_in_caller(request)
    except (NoReverseMatch, Refusal):
        return None


def _nonce(context: template.Context, request: HttpRequest) -> str:
    """The nonce of the host's own CSP, from Django or from django-csp."""
    nonce = context.get("csp_nonce", getattr(request, "csp_nonce", None))
    return "" if nonce is None else format_html(' nonce="{}"', str(nonce))
