from mcp_tools.setting import Setting

FIRST_REQUEST_BYTES = Setting("COPILOT_FIRST_REQUEST_BYTES", 30_000)
# A large site's tools have to be searched for anyway, so more room would seldom save a step.
LARGE_SITE_BYTES = 24_000


def first_request_bytes(is_large_site: bool) -> int:
    is_default = FIRST_REQUEST_BYTES.source == "default"
    return LARGE_SITE_BYTES if is_large_site and is_default else FIRST_REQUEST_BYTES.get()
