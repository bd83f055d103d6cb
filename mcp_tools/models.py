"""The modules that hold this app's models, each beside the code that uses them."""

import mcp_tools.approvals.models
import mcp_tools.audit.models
import mcp_tools.auth.models
import mcp_tools.metrics.models
import mcp_tools.oauth.models
import mcp_tools.policy.models  # noqa: F401
