from functools import cache

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class DashboardsConfig(AppConfig):
    name = "dashboards"
    label = "copilot_dashboards"
    verbose_name = _("Copilot dashboards")
    default_auto_field = "django.db.models.BigAutoField"
    copilot_urls = "dashboards.urls"

    def ready(self) -> None:
        _extend_copilot()


@cache  # A test that changes INSTALLED_APPS calls `ready` again.
def _extend_copilot() -> None:
    import dashboards.erasure
    import dashboards.subscriptions.locales
    import dashboards.tools  # noqa: F401 (their decorators register receivers and chat tools)
    from copilot.blocks.shared import shared_sql_sources
    from copilot.console.registry import overview_sections
    from copilot.pages import capabilities, chat
    from dashboards import pages, sharing
    from dashboards.subscriptions.listing import console_section
    from dashboards.subscriptions.tools import keep_subscription
    from mcp_tools.registry import registry

    chat.extenders.append(pages.extend_chat)
    capabilities.section_sources.append(pages.describe)
    shared_sql_sources.append(sharing.sql_shared_with)
    overview_sections["subscriptions"] = console_section
    registry.unlisted[keep_subscription.name] = keep_subscription
