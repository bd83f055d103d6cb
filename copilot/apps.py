from functools import cache

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class CopilotConfig(AppConfig):
    name = "copilot"
    label = "copilot"
    verbose_name = _("Copilot")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        _register_checks()
        _connect_receivers()
        _register_chat_tools()
        _register_console_pages()
        _share_verified_sql()
        _extend_mcp_tools()


# A module can be imported only once the models are loaded. Its decorators do the registering.
# What is cached runs once, although a test that changes INSTALLED_APPS calls `ready` again.


def _register_checks() -> None:
    import copilot.checks
    import copilot.hosts.checks
    import copilot.outside.checks
    import copilot.pages.checks
    import copilot.preferences.checks  # noqa: F401


def _connect_receivers() -> None:
    import copilot.learning.receivers
    import copilot.privacy.receivers  # noqa: F401


def _register_chat_tools() -> None:
    import copilot.blocks.tools
    import copilot.cards.tools
    import copilot.discovery.tools
    import copilot.learning.tools  # noqa: F401


def _register_console_pages() -> None:
    import copilot.console.budgets
    import copilot.console.exposure
    import copilot.console.learning
    import copilot.console.pages
    import copilot.console.rules  # noqa: F401


@cache
def _share_verified_sql() -> None:
    from copilot.blocks.shared import shared_sql_sources
    from copilot.verified.library import verified_sql

    shared_sql_sources.append(verified_sql)


@cache
def _extend_mcp_tools() -> None:
    """`mcp_tools` also works without this app, so it is told here of what the chat adds."""
    from copilot.console import maintenance
    from copilot.hosts.accounts import caller_from_jwt
    from copilot.learning.tools import keep_memory
    from copilot.outside.tools import outside_tools
    from copilot.toolbox import chat_tools
    from mcp_tools import bearer
    from mcp_tools.policy.matrix import chat_only_tools
    from mcp_tools.registry import registry

    bearer.other_authenticators.append(caller_from_jwt)
    bearer.entry_checks.append(maintenance.check_entry)
    registry.sources.append(outside_tools)
    registry.unlisted[keep_memory.name] = keep_memory
    chat_only_tools.maps.append(chat_tools)  # type: ignore[arg-type]
