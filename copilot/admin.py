"""Each admin is defined beside its model, in its sub-package's `admin.py`."""

from mcp_tools.parts import import_parts

import_parts("copilot", "admin")
