from mcp_tools.setting import Setting

SERVER_NAME = Setting("MCP_TOOLS_SERVER_NAME", "django-embedded-copilot")
ALLOWED_ORIGINS: Setting[list[str]] = Setting("MCP_TOOLS_ALLOWED_ORIGINS", [])
