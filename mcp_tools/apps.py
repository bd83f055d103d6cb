from functools import cache

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _


class McpToolsConfig(AppConfig):
    name = "mcp_tools"
    label = "copilot_mcp"
    verbose_name = _("Copilot access")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        _register_checks()
        _connect_receivers()
        _register_tools()
        autodiscover_modules("mcp_manifest")


# A module can be imported only once the models are loaded. Its decorators do the registering.
# What is cached runs once, although a test that changes INSTALLED_APPS calls `ready` again.


def _register_checks() -> None:
    import mcp_tools.checks
    import mcp_tools.derived.checks
    import mcp_tools.metrics.checks
    import mcp_tools.oauth.checks
    import mcp_tools.sql.checks  # noqa: F401


def _connect_receivers() -> None:
    import mcp_tools.api.cors
    import mcp_tools.auth.receivers  # noqa: F401


@cache
def _register_tools() -> None:
    from mcp_tools.derived.admins.source import admin_tools
    from mcp_tools.metrics.tools import MetricsTool
    from mcp_tools.registry import registry
    from mcp_tools.site_map.tools import FindModels
    from mcp_tools.sql.tools import QueryTool, SchemaTool
    from mcp_tools.writes.many import WriteRows
    from mcp_tools.writes.undo import UndoCard

    for tool in (MetricsTool(), FindModels(), SchemaTool(), QueryTool(), WriteRows()):
        registry.add_tool(tool)
    registry.unlisted[UndoCard.name] = UndoCard()
    registry.sources.append(admin_tools)
