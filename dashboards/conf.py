"""Every setting of this app. A constant is named as its setting, less `COPILOT_`."""

import copilot.conf
from mcp_tools.setting import Setting

WIDGETS_ENABLED = Setting("COPILOT_WIDGETS_ENABLED", True)
DASHBOARDS_FRONTEND_URL = Setting("COPILOT_DASHBOARDS_FRONTEND_URL", "")
MAX_SAVED_ITEMS = Setting("COPILOT_MAX_SAVED_ITEMS", 500)


def is_enabled() -> bool:
    return copilot.conf.ENABLED.get() and WIDGETS_ENABLED.get()
