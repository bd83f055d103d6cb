"""What a user may do beyond asking, charts, cards and the dashboards shared with them."""

from django.db import models
from django.utils.translation import gettext_lazy as _

USE_COPILOT = "copilot_mcp.use_copilot"


class Feature(models.TextChoices):
    """Each value is the codename of the permission that grants it, and its name in a tool rule."""

    WRITE_SQL = "write_sql", _("written SQL")
    SEE_QUERIES = "see_queries", _("seeing queries")
    OWN_DASHBOARDS = "own_dashboards", _("own dashboards and favourites")
    SHARE_DASHBOARDS = "share_dashboards", _("sharing dashboards")
    SUBSCRIBE = "subscribe", _("subscriptions and alerts")
    ATTACH_FILES = "attach_files", _("attaching files")
    USE_MEMORY = "use_memory", _("memory")
    CHOOSE_PROVIDER = "choose_provider", _("choosing a provider")

    @property
    def permission(self) -> str:
        return f"copilot_mcp.{self.value}"
