from django.utils.translation import gettext as _

from copilot import conf
from copilot import conf as copilot_conf
from copilot.console import registry as console
from copilot.outside import listing
from copilot.outside.servers import memory_server
from copilot.outside.tools import OutsideTool, outside_tools
from copilot.pages.capabilities import Section, section_sources
from mcp_tools import Caller
from mcp_tools.registry import registry
from mcp_tools.tools.base import Tool

NAMED_TOOLS = 12


def tools_while_enabled(caller: Caller) -> list[Tool]:
    return outside_tools(caller) if copilot_conf.ENABLED.get() else []


def sections(caller: Caller) -> list[Section]:
    by_server: dict[str, list[OutsideTool]] = {}
    for tool in caller.access.tools:
        if isinstance(tool, OutsideTool):
            by_server.setdefault(tool.namespace, []).append(tool)
    return [
        Section(
            namespace,
            tools[0].server.name,
            " · ".join(tool.listed.name.replace("_", " ") for tool in tools[:NAMED_TOOLS]),
            [_("What can you do with %(name)s?") % {"name": tools[0].server.name}],
        )
        for namespace, tools in by_server.items()
    ]


@console.probe("memory")
def memory_answers() -> bool | None:
    if not conf.MEMORY_MCP_REQUIRED.get():
        return None
    if server := memory_server():
        listing.ask_now(server)
    return server is not None and not server.error


registry.sources.append(tools_while_enabled)
section_sources.append(sections)
