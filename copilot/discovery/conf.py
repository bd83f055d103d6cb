from mcp_tools.setting import Setting

FIRST_REQUEST_BYTES = Setting("COPILOT_FIRST_REQUEST_BYTES", 24_000)
