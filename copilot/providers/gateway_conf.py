from typing import Literal

from mcp_tools.setting import Setting

# The app's end.
PROXY = Setting("COPILOT_PROXY", False)
CODING_PLAN = Setting("COPILOT_CODING_PLAN", False)
URL = Setting("COPILOT_GATEWAY_URL", "")
STREAM_URL = Setting("COPILOT_EMBED_STREAM_URL", "")
PROJECT_TOKEN = Setting("COPILOT_PROJECT_TOKEN", "")

# The gateway's end.
ENABLED = Setting("COPILOT_GATEWAY_ENABLED", False)
PASS_SECONDS = Setting("COPILOT_GATEWAY_TOKEN_SECONDS", 300)
MAX_BODY_BYTES = Setting("COPILOT_GATEWAY_MAX_BODY_BYTES", 64 * 2**20)


def mode() -> Literal["coding_plan", "proxy", ""]:
    """Empty when this installation calls its provider itself."""
    if CODING_PLAN.get():
        return "coding_plan"
    return "proxy" if PROXY.get() else ""


def is_complete() -> bool:
    return bool(URL.get() and PROJECT_TOKEN.get())
