"""Every setting of this app. A constant is named as its setting, less `COPILOT_`."""

from mcp_tools.setting import Setting

CHECK_ID = "copilot_usage.E001"

LEDGER_RETENTION_DAYS = Setting("COPILOT_LEDGER_RETENTION_DAYS", 0, minimum=0, check_id=CHECK_ID)
JOB_TIME_LIMIT_S = Setting("COPILOT_JOB_TIME_LIMIT_S", 240, minimum=0, check_id=CHECK_ID)
