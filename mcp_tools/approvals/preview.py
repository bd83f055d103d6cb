"""What a host's `Tool` subclass needs to write its own card."""

from mcp_tools.tools.preview import Applied, CardField, Preview, fingerprint_of

__all__ = ["Applied", "CardField", "Preview", "fingerprint_of"]
