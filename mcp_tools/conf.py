"""Every setting of this app. A constant is named as its setting, less `MCP_TOOLS_`."""

from mcp_tools.setting import Setting

ADAPTER = Setting("MCP_TOOLS_ADAPTER", "mcp_tools.Adapter")
ADMIN = Setting("MCP_TOOLS_ADMIN", "off", choices=("off", "read", "write"))
APPLY_ENABLED = Setting("MCP_TOOLS_APPLY_ENABLED", True)
FISCAL_YEAR_FIRST_MONTH = Setting(
    "MCP_TOOLS_FISCAL_YEAR_FIRST_MONTH", 0, choices=tuple(range(1, 13))
)
FULL_SCHEMA = Setting("MCP_TOOLS_FULL_SCHEMA", False)
LOGIN_TOKEN_MINUTES = Setting("MCP_TOOLS_LOGIN_TOKEN_MINUTES", 30)
TELEMETRY_CONTENT = Setting("MCP_TOOLS_TELEMETRY_CONTENT", False)

TIMEOUT_MS = Setting("MCP_TOOLS_TIMEOUT_MS", 25_000)
THREADS = Setting("MCP_TOOLS_THREADS", 4)
THREADS_PER_USER = Setting("MCP_TOOLS_THREADS_PER_USER", 2)

MAX_BODY_BYTES = Setting("MCP_TOOLS_MAX_BODY_BYTES", 1024 * 1024)
MAX_ROWS = Setting("MCP_TOOLS_MAX_ROWS", 1000)
MAX_CELL_BYTES = Setting("MCP_TOOLS_MAX_CELL_BYTES", 64 * 1024)
MAX_RESULT_BYTES = Setting("MCP_TOOLS_MAX_RESULT_BYTES", 4 * 1024 * 1024)

# Written SQL.
SQL_MAX_CHARS = Setting("MCP_TOOLS_SQL_MAX_CHARS", 20_000)
SQL_MAX_DEPTH = Setting("MCP_TOOLS_SQL_MAX_DEPTH", 50)
SQL_MAX_VALUE_BYTES = Setting("MCP_TOOLS_SQL_MAX_VALUE_BYTES", 1024 * 1024)
SQL_NO_WAL_TIMEOUT_MS = Setting("MCP_TOOLS_SQL_NO_WAL_TIMEOUT_MS", 2000)
SQL_REPLICA = Setting("MCP_TOOLS_SQL_REPLICA", "")

# Cards.
CARD_MINUTES = Setting("MCP_TOOLS_CARD_MINUTES", 60.0)
MAX_CARD_WRITES = Setting("MCP_TOOLS_MAX_CARD_WRITES", 200)
MAX_WRITE_ROWS = Setting("MCP_TOOLS_MAX_WRITE_ROWS", 0, minimum=0)  # 0: as suits the database
UNDO_HOURS = Setting("MCP_TOOLS_UNDO_HOURS", 24.0, minimum=0)

# Tools from the admin.
ADMIN_ROW_CHECKS = Setting("MCP_TOOLS_ADMIN_ROW_CHECKS", 200)

# The addresses that the server may call. The chat's providers obey these too, hence their names.
ALLOWED_PRIVATE_HOSTS = Setting[list[str]]("COPILOT_ALLOWED_PRIVATE_HOSTS", [])
ADDRESS_RESOLVER = Setting("COPILOT_ADDRESS_RESOLVER", "mcp_tools.addresses.system_resolver")

# The MCP server.
SERVER_NAME = Setting("MCP_TOOLS_SERVER_NAME", "django-embedded-copilot")
ALLOWED_ORIGINS = Setting[list[str]]("MCP_TOOLS_ALLOWED_ORIGINS", [])
OAUTH_HOSTS = Setting[list[str]]("MCP_TOOLS_OAUTH_HOSTS", [])
