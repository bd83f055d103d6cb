from django import template
from django.utils.translation import gettext as _

from copilot.templatetags.copilot import copilot_frame
from dashboards.models import Dashboard
from dashboards.pages import page_url, viewer_of

register = template.Library()


@register.simple_tag(takes_context=True)
def copilot_home_dashboard(context: template.Context) -> str:
    """The user's home dashboard, as tall as it needs to be. Nothing if they have none."""
    viewer = viewer_of(getattr(context, "request", None) or context.get("request"))
    if not (viewer and Dashboard.objects.home_of(viewer)):
        return ""
    url = page_url()
    return copilot_frame(context, f"{url}{'&' if '?' in url else '?'}home", _("Home dashboard"))
