from mcp_tools.derived.admins.source import admin_tools
from mcp_tools.registry import registry

registry.sources.append(admin_tools)
