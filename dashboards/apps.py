from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class DashboardsConfig(AppConfig):
    name = "dashboards"
    label = "copilot_dashboards"
    verbose_name = _("Copilot dashboards")
    default_auto_field = "django.db.models.BigAutoField"
    copilot_urls = "dashboards.urls"

    def ready(self) -> None:
        for module in ("erasure", "pages", "tools"):
            import_module(f"{self.name}.{module}")
