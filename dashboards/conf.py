"""Every setting of this app. A constant is named as its setting, less `COPILOT_`."""

import copilot.conf
from mcp_tools.setting import Setting

WIDGETS_ENABLED = Setting("COPILOT_WIDGETS_ENABLED", True)
DASHBOARDS_FRONTEND_URL = Setting("COPILOT_DASHBOARDS_FRONTEND_URL", "")
MAX_SAVED_ITEMS = Setting("COPILOT_MAX_SAVED_ITEMS", 500)
MAX_SUBSCRIPTIONS = Setting("COPILOT_MAX_SUBSCRIPTIONS", 25, minimum=0)
MAX_RECIPIENTS = Setting("COPILOT_MAX_RECIPIENTS", 2000, minimum=1)
MAX_MAIL_BYTES = Setting("COPILOT_MAX_MAIL_BYTES", 5_000_000, minimum=10_000)


def is_enabled() -> bool:
    return copilot.conf.ENABLED.get() and WIDGETS_ENABLED.get()
