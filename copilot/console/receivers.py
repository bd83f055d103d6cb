from copilot.console import maintenance
from mcp_tools.auth.bearer import entry_checks

entry_checks.append(maintenance.check_entry)
