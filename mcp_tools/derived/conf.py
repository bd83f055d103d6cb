from mcp_tools.setting import Setting

ADMIN_ROW_CHECKS = Setting("MCP_TOOLS_ADMIN_ROW_CHECKS", 200)
