"""Every setting of this app. A constant is named as its setting, less `COPILOT_`."""

from typing import Literal

from mcp_tools.setting import Setting

ENABLED = Setting("COPILOT_ENABLED", True)
PROFILE = Setting("COPILOT_PROFILE", "", choices=("full", "compact"))

MAX_STEPS = Setting("COPILOT_MAX_STEPS", 8)
MAX_TOKENS = Setting("COPILOT_MAX_TOKENS", 8192)
REQUEST_DEADLINE_MS = Setting("COPILOT_REQUEST_DEADLINE_MS", 90_000)

MAX_MESSAGE_CHARS = Setting("COPILOT_MAX_MESSAGE_CHARS", 32_000)
MAX_CALLS_PER_STEP = Setting("COPILOT_MAX_CALLS_PER_STEP", 32)
TOOL_RESULT_MAX_CHARS = Setting("COPILOT_TOOL_RESULT_MAX_CHARS", 16_384)
HISTORY_MAX_CHARS = Setting("COPILOT_HISTORY_MAX_CHARS", 120_000)

MAX_TURN_BYTES = Setting("COPILOT_MAX_TURN_BYTES", 16 * 1024 * 1024)
TURNS_PER_PROCESS = Setting("COPILOT_TURNS_PER_PROCESS", 2000)
REDIS_URL = Setting("REDIS_URL", "")
WSGI_STREAMS = Setting("COPILOT_WSGI_STREAMS", 8)

# Admitting a turn.
TURNS_PER_MINUTE = Setting("COPILOT_TURNS_PER_MINUTE", 60)
CONCURRENT_TURNS = Setting("COPILOT_CONCURRENT_TURNS", 4)
QUOTA_FAIL_OPEN = Setting("COPILOT_QUOTA_FAIL_OPEN", False)

# Stored keys.
ENCRYPTION_KEYS = Setting[list[str]]("COPILOT_ENCRYPTION_KEYS", [])

# Providers.
PROVIDERS = (
    *("anthropic", "openai", "google", "openrouter"),
    *("azure", "bedrock", "vertex", "openai_compatible", "local"),
)

PROVIDER = Setting("COPILOT_PROVIDER", "", choices=PROVIDERS)
MODEL = Setting("COPILOT_MODEL", "")
BASE_URL = Setting("COPILOT_BASE_URL", "")
API_KEY = Setting("COPILOT_API_KEY", "")
# In the order in which they are tried when no provider is named.
VENDOR_KEYS = {
    "anthropic": Setting("ANTHROPIC_API_KEY", ""),
    "openai": Setting("OPENAI_API_KEY", ""),
    "google": Setting("GOOGLE_API_KEY", ""),
    "openrouter": Setting("OPENROUTER_API_KEY", ""),
}
PROVIDER_URLS = Setting[list[str]]("COPILOT_PROVIDER_URLS", [])
PROVIDER_HEADERS = Setting[list[str]]("COPILOT_PROVIDER_HEADERS", [])
CONTEXT_TOKENS = Setting("COPILOT_CONTEXT_TOKENS", 0, minimum=0)

# The clouds' usual variables. None of them selects a provider: a site may have them for other uses.
CLOUD_KEYS = {
    "azure": Setting("AZURE_OPENAI_API_KEY", ""),
    "bedrock": Setting("AWS_BEARER_TOKEN_BEDROCK", ""),
}
CLOUD_URLS = {
    "azure": Setting("AZURE_OPENAI_ENDPOINT", ""),
    "bedrock": Setting("ANTHROPIC_BEDROCK_BASE_URL", ""),
    "vertex": Setting("ANTHROPIC_VERTEX_BASE_URL", ""),
}
AWS_REGION = Setting("AWS_REGION", "")
AWS_DEFAULT_REGION = Setting("AWS_DEFAULT_REGION", "")
GOOGLE_CLOUD_PROJECT = Setting("GOOGLE_CLOUD_PROJECT", "")
GOOGLE_CLOUD_LOCATION = Setting("GOOGLE_CLOUD_LOCATION", "")

ALLOWED_PROVIDERS = Setting[list[str]]("COPILOT_ALLOWED_PROVIDERS", [])
ALLOW_BYOK = Setting("COPILOT_ALLOW_BYOK", True)
ALLOW_OWN_SERVERS = Setting("COPILOT_ALLOW_OWN_SERVERS", False)
SERVER_KEY_ROLES = Setting[list[str]]("COPILOT_SERVER_KEY_ROLES", [])

PROVIDER_RETRIES = Setting("COPILOT_PROVIDER_RETRIES", 2)
CONNECT_TIMEOUT_MS = Setting("COPILOT_CONNECT_TIMEOUT_MS", 8_000)

FREE_DAILY_LIMIT = Setting("COPILOT_FREE_DAILY_LIMIT", 0)
FREE_FALLBACK = Setting("COPILOT_FREE_FALLBACK", False)
FREE_MODELS = Setting[list[str]]("COPILOT_FREE_MODELS", [])
FREE_COOLDOWN_MS = Setting("COPILOT_FREE_COOLDOWN_MS", 60_000)
FREE_FIRST_TOKEN_MS = Setting("COPILOT_FREE_FIRST_TOKEN_MS", 20_000)
FREE_STALL_MS = Setting("COPILOT_FREE_STALL_MS", 20_000)

CODEX_EXPERIMENTAL = Setting("COPILOT_CODEX_EXPERIMENTAL", False)
CODEX_TOKEN_URL = Setting("COPILOT_CODEX_TOKEN_URL", "https://auth.openai.com/oauth/token")

# Using a gateway.
PROXY = Setting("COPILOT_PROXY", False)
CODING_PLAN = Setting("COPILOT_CODING_PLAN", False)
GATEWAY_URL = Setting("COPILOT_GATEWAY_URL", "")
EMBED_STREAM_URL = Setting("COPILOT_EMBED_STREAM_URL", "")
PROJECT_TOKEN = Setting("COPILOT_PROJECT_TOKEN", "")

# Being a gateway.
GATEWAY_ENABLED = Setting("COPILOT_GATEWAY_ENABLED", False)
GATEWAY_TOKEN_SECONDS = Setting("COPILOT_GATEWAY_TOKEN_SECONDS", 300)
GATEWAY_MAX_BODY_BYTES = Setting("COPILOT_GATEWAY_MAX_BODY_BYTES", 64 * 2**20)

# The tools and the map in a turn's first request.
FIRST_REQUEST_BYTES = Setting("COPILOT_FIRST_REQUEST_BYTES", 30_000)
# A large site's tools have to be searched for anyway, so more room would seldom save a step.
LARGE_SITE_BYTES = 24_000

# Exports.
EXPORT_MAX_ROWS = Setting("COPILOT_EXPORT_MAX_ROWS", 100_000)
EXPORT_MAX_BYTES = Setting("COPILOT_EXPORT_MAX_BYTES", 64 * 1024 * 1024)

# Attachments.
ATTACHMENT_STORAGE = Setting("COPILOT_ATTACHMENT_STORAGE", "default")
MAX_IMAGES = Setting("COPILOT_MAX_IMAGES", 4)
MAX_IMAGE_BYTES = Setting("COPILOT_MAX_IMAGE_BYTES", 32 * 1024 * 1024)
MAX_IMAGE_PIXELS = Setting("COPILOT_MAX_IMAGE_PIXELS", 70_000_000)
MAX_UNSENT_IMAGES = Setting("COPILOT_MAX_UNSENT_IMAGES", 50)
MAX_HISTORY_IMAGES = Setting("COPILOT_MAX_HISTORY_IMAGES", 8)
MAX_FILE_BYTES = Setting("COPILOT_MAX_FILE_BYTES", 20 * 1024 * 1024)
MAX_FILE_UNPACKED_BYTES = Setting("COPILOT_MAX_FILE_UNPACKED_BYTES", 100 * 1024 * 1024)
MAX_FILE_ROWS = Setting("COPILOT_MAX_FILE_ROWS", 100_000)
MAX_FILE_CELLS = Setting("COPILOT_MAX_FILE_CELLS", 1_500_000)

# Memories.
MEMORY_CHARS = Setting("COPILOT_MEMORY_CHARS", 1500)
MEMORY_DAYS = Setting("COPILOT_MEMORY_DAYS", 60)
MAX_SAVED_MEMORIES = Setting("COPILOT_MAX_SAVED_MEMORIES", 50)

# Outside MCP servers.
OUTSIDE_LIST_TIMEOUT_MS = Setting("COPILOT_OUTSIDE_LIST_TIMEOUT_MS", 5000)
OUTSIDE_MAX_TOOLS = Setting("COPILOT_OUTSIDE_MAX_TOOLS", 200)

MEMORY_MCP_URL = Setting("COPILOT_MEMORY_MCP_URL", "")
MEMORY_MCP_TRANSPORT = Setting("COPILOT_MEMORY_MCP_TRANSPORT", "http", choices=("http", "sse"))
MEMORY_MCP_AUTH_HEADER = Setting("COPILOT_MEMORY_MCP_AUTH_HEADER", "")
MEMORY_MCP_REQUIRED = Setting("COPILOT_MEMORY_MCP_REQUIRED", False)
MEMORY_MCP_READ_ONLY_TOOLS = Setting[list[str]]("COPILOT_MEMORY_MCP_READ_ONLY_TOOLS", [])

# The pages.
EMBED_FRONTEND_URL = Setting("COPILOT_EMBED_FRONTEND_URL", "")
FRAME_ANCESTORS = Setting[list[str]]("COPILOT_FRAME_ANCESTORS", [])
EXTRA_SCRIPTS = Setting[list[str]]("COPILOT_EXTRA_SCRIPTS", [])
EXTRA_STYLESHEETS = Setting[list[str]]("COPILOT_EXTRA_STYLESHEETS", [])
SHORTCUT = Setting("COPILOT_SHORTCUT", "j")

SUGGESTIONS_ENABLED = Setting("COPILOT_SUGGESTIONS_ENABLED", True)
SUGGESTIONS_CACHE_SECONDS = Setting("COPILOT_SUGGESTIONS_CACHE_SECONDS", 24 * 3600)
CAPABILITIES = Setting("COPILOT_CAPABILITIES", "")
LINK_HOSTS = Setting[list[str]]("COPILOT_LINK_HOSTS", [])

# Tokens that another application signs.
JWT_ISSUER = Setting("COPILOT_JWT_ISSUER", "")
JWT_AUDIENCE = Setting("COPILOT_JWT_AUDIENCE", "")
JWT_SECRET = Setting("COPILOT_JWT_SECRET", "")
JWT_JWKS_URL = Setting("COPILOT_JWT_JWKS_URL", "")

JWT_USER_CLAIM = Setting("COPILOT_JWT_USER_CLAIM", "sub")
JWT_USER_FIELD = Setting("COPILOT_JWT_USER_FIELD", "")
JWT_TENANT_CLAIM = Setting("COPILOT_JWT_TENANT_CLAIM", "")
JWT_SIGNUP_GROUPS = Setting[list[str]]("COPILOT_JWT_SIGNUP_GROUPS", [])
JWT_ALLOW_SUPERUSERS = Setting("COPILOT_JWT_ALLOW_SUPERUSERS", False)

# For MaintenanceMiddleware: beginnings of paths that stay open, besides sign-in and the admin.
MAINTENANCE_OPEN_PATHS = Setting(
    "COPILOT_MAINTENANCE_OPEN_PATHS", ["/health", "/api/health", "/api/auth/"]
)

# Retention.
AUDIT_RETENTION_DAYS = Setting("COPILOT_AUDIT_RETENTION_DAYS", 0)
CONVERSATION_RETENTION_DAYS = Setting("COPILOT_CONVERSATION_RETENTION_DAYS", 0)
CARD_RETENTION_DAYS = Setting("COPILOT_CARD_RETENTION_DAYS", 0)


def aws_region() -> str:
    return AWS_REGION.get() or AWS_DEFAULT_REGION.get()


def gateway_mode() -> Literal["coding_plan", "proxy", ""]:
    """Empty when this installation calls its provider itself."""
    if CODING_PLAN.get():
        return "coding_plan"
    return "proxy" if PROXY.get() else ""


def is_gateway_configured() -> bool:
    return bool(GATEWAY_URL.get() and PROJECT_TOKEN.get())


def first_request_bytes(is_large_site: bool) -> int:
    is_default = FIRST_REQUEST_BYTES.source == "default"
    return LARGE_SITE_BYTES if is_large_site and is_default else FIRST_REQUEST_BYTES.get()
