"""The chat's own settings. A sub-package with settings declares them in a `conf.py` of its own."""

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
