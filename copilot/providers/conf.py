from mcp_tools.setting import Setting

PROVIDERS = ("anthropic", "openai", "google", "openrouter", "openai_compatible", "local")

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
BASE_URLS: Setting[list[str]] = Setting("COPILOT_PROVIDER_URLS", [])

ALLOWED_PROVIDERS: Setting[list[str]] = Setting("COPILOT_ALLOWED_PROVIDERS", [])
ALLOW_BYOK = Setting("COPILOT_ALLOW_BYOK", True)
ALLOW_OWN_SERVERS = Setting("COPILOT_ALLOW_OWN_SERVERS", False)
SERVER_KEY_ROLES: Setting[list[str]] = Setting("COPILOT_SERVER_KEY_ROLES", [])

RETRIES = Setting("COPILOT_PROVIDER_RETRIES", 2)
CONNECT_TIMEOUT_MS = Setting("COPILOT_CONNECT_TIMEOUT_MS", 8_000)

FREE_DAILY_LIMIT = Setting("COPILOT_FREE_DAILY_LIMIT", 0)
FREE_FALLBACK = Setting("COPILOT_FREE_FALLBACK", False)
FREE_MODELS: Setting[list[str]] = Setting("COPILOT_FREE_MODELS", [])
FREE_COOLDOWN_MS = Setting("COPILOT_FREE_COOLDOWN_MS", 60_000)
FREE_FIRST_TOKEN_MS = Setting("COPILOT_FREE_FIRST_TOKEN_MS", 20_000)
FREE_STALL_MS = Setting("COPILOT_FREE_STALL_MS", 20_000)

CODEX_EXPERIMENTAL = Setting("COPILOT_CODEX_EXPERIMENTAL", False)
CODEX_TOKEN_URL = Setting("COPILOT_CODEX_TOKEN_URL", "https://auth.openai.com/oauth/token")
