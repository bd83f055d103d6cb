from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _

# Importing each of these registers its tools, checks or signal receivers.
PARTS = [
    "auth.logins",
    "auth.tokens",
    "checks",
    "reads.tools",
]


class McpToolsConfig(AppConfig):
    name = "mcp_tools"
    label = "copilot_mcp"
    verbose_name = _("Copilot access")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        for part in PARTS:
            import_module(f"{self.name}.{part}")
        autodiscover_modules("mcp_manifest")
