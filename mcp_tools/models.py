"""Django finds an app's models here. Each is defined beside the code that uses it."""

from mcp_tools.audit.models import AuditEntry
from mcp_tools.auth.models import Token
from mcp_tools.policy.models import ToolRule

__all__ = ["AuditEntry", "Token", "ToolRule"]
