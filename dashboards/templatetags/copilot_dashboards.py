from django import template
from django.utils.translation import gettext as _

from copilot.templatetags.copilot import copilot_frame
from dashboards.models import Dashboard
from dashboards.pages import page_url, viewer_of
from mcp_tools import Caller

register = template.Library()


@register.simple_tag(takes_context=True)
def copilot_dashboards(context: template.Context) -> str:
    """My Dashboards, as tall as it needs to be."""
    return _frame(context, "fit", _("My Dashboards")) if _viewer(context) else ""


@register.simple_tag(takes_context=True)
def copilot_home_dashboard(context: template.Context) -> str:
    """The user's home dashboard, as tall as it needs to be. Nothing if they have none."""
    viewer = _viewer(context)
    if not (viewer and Dashboard.objects.home_of(viewer)):
        return ""
    return _frame(context, "fit&home", _("Home dashboard"))


def _viewer(context: template.Context) -> Caller | None:
    return viewer_of(getattr(context, "request", None) or context.get("request"))


def _frame(context: template.Context, query: str, title: str) -> str:
    url = page_url()
    return copilot_frame(context, f"{url}{'&' if '?' in url else '?'}{query}", title)
