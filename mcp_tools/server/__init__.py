"""The MCP server: the official SDK, behind an ordinary Django view."""
