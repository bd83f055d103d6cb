from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class McpToolsConfig(AppConfig):
    name = "mcp_tools"
    label = "copilot_mcp"
    verbose_name = _("Copilot access")
    default_auto_field = "django.db.models.BigAutoField"
