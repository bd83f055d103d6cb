"""The options of `host/launcher.js`, for this site's pages and for another site's."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from copilot import conf
from copilot.pages.embedding import frame_options, script_json
from copilot.pages.frame import requested_language
from mcp_tools.api import operation


def launcher_options(request: HttpRequest | None = None) -> dict[str, Any]:
    page_url = conf.EMBED_FRONTEND_URL.get() or reverse("copilot:chat-page")
    return {
        **frame_options(page_url, _("Copilot"), request),
        "shortcut": conf.SHORTCUT.get().lower(),
        "stylesheet": static("copilot/host/launcher.css"),
        "scripts": [static("copilot/host/frame.js"), static("copilot/host/panel.js")],
        "text": {
            "changed": _("The copilot changed some data."),
            "close": _("Close"),
            "dismiss": _("Dismiss"),
            "refresh": _("Refresh"),
            "resize": _("Resize the panel"),
        },
    }


@operation("getLauncher", answer_type="text/javascript")
@login_not_required
@require_safe
@cache_control(private=True, max_age=300)
def launcher_script(request: HttpRequest) -> HttpResponse:
    """The one script that a page on another origin includes. It is the same for everyone."""
    with translation.override(requested_language(request)):
        context = {
            "options": script_json(launcher_options()),
            "launcher": script_json(static("copilot/host/launcher.js")),
        }
    script = render_to_string("copilot/launcher.js", context)
    return HttpResponse(script, content_type="text/javascript; charset=utf-8")
