from mcp_tools.setting import Setting

EXPORT_MAX_ROWS = Setting("COPILOT_EXPORT_MAX_ROWS", 100_000)
EXPORT_MAX_BYTES = Setting("COPILOT_EXPORT_MAX_BYTES", 64 * 1024 * 1024)
