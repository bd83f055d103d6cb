"""Each model is defined beside the code that uses it, in its sub-package's `models.py`."""

from mcp_tools.parts import import_parts

import_parts("copilot", "models")
