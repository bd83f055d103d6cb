from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from mcp_tools.parts import START_UP_MODULES, import_parts


class CopilotConfig(AppConfig):
    name = "copilot"
    label = "copilot"
    verbose_name = _("Copilot")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        import_module("copilot.checks")
        import_parts(self.name, *START_UP_MODULES)
