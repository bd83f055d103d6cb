from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _

from mcp_tools.parts import START_UP_MODULES, import_parts


class McpToolsConfig(AppConfig):
    name = "mcp_tools"
    label = "copilot_mcp"
    verbose_name = _("Copilot access")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        import_module("mcp_tools.checks")
        import_parts(self.name, *START_UP_MODULES)
        autodiscover_modules("mcp_manifest")
