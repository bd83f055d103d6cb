"""The admin's pages. Each is defined beside its model."""

import mcp_tools.audit.admin
import mcp_tools.auth.admin
import mcp_tools.metrics.admin
import mcp_tools.policy.admin  # noqa: F401
