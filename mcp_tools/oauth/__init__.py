"""OAuth for the MCP server. Only `protocol.py` needs the extra `oauth`."""
