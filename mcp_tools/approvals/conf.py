from mcp_tools.setting import Setting

CARD_MINUTES = Setting("MCP_TOOLS_CARD_MINUTES", 60.0)
MAX_CARD_WRITES = Setting("MCP_TOOLS_MAX_CARD_WRITES", 200)
