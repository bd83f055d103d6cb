"""My Dashboards, and what this app adds to the chat's page."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from copilot.pages import chat
from copilot.pages.capabilities import Section
from copilot.pages.frame import FramePage
from copilot.pages.session import signed_in_caller
from dashboards import conf
from mcp_tools import Caller
from mcp_tools.api import operation
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature

STYLESHEET = "dashboards/dashboards.css"


def page_url() -> str:
    return conf.DASHBOARDS_FRONTEND_URL.get() or reverse("copilot:dashboards-page")


def viewer_of(request: HttpRequest | None) -> Caller | None:
    """Who is signed in, if dashboards are there for them."""
    with suppress(NoReverseMatch, Refusal):
        if request and conf.is_enabled() and page_url():
            return signed_in_caller(request)
    return None


@operation("getDashboardsPage", answer_type="text/html")
class DashboardsPage(FramePage):
    """The dashboards' frame."""

    title = gettext_lazy("My Dashboards")
    module = "dashboards/main.js"
    stylesheets = (
        *chat.BLOCK_STYLESHEETS,
        "copilot/vendor/gridstack.css",
        STYLESHEET,
        "dashboards/page.css",
    )
    packages = ("copilot", "dashboards")

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not conf.is_enabled():
            raise Http404
        return super().get(request, **kwargs)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | _shared_config()


def _shared_config() -> dict[str, str]:
    return {"blockActions": "dashboards/saving.js", "dashboardsUrl": page_url()}


def extend_chat(page: chat.ChatPage) -> None:
    if conf.is_enabled():
        page.packages += ("dashboards",)
        page.stylesheets += (STYLESHEET,)
        page.extra_config |= {**_shared_config(), "savedSheet": "dashboards/sheet.js"}


def describe(caller: Caller) -> Iterator[Section]:
    if conf.is_enabled() and caller.can(Feature.OWN_DASHBOARDS) and caller.access.tables:
        description = _(
            "Keep any chart or table from its menu, as a favourite or on a dashboard. "
            "It shows fresh figures each time."
        )
        yield Section("dashboards", _("Dashboards"), description)
    if conf.is_enabled() and caller.can(Feature.SUBSCRIBE) and caller.access.tables:
        description = _(
            "Have a chart or a dashboard sent to you by e-mail, on a schedule or when a figure "
            "passes a threshold. Ask for it, or use its menu."
        )
        yield Section("subscriptions", _("Subscriptions"), description)
