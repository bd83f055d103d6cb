from mcp_tools.setting import Setting

# With the chat's own tools, this stays under the 128 that providers accept.
SMALL_SITE_TOOLS = Setting("COPILOT_SMALL_SITE_TOOLS", 80)
OFFERED_TOOL_BYTES = Setting("COPILOT_OFFERED_TOOL_BYTES", 4000)
